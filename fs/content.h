// Renders the generated files, and every node's attributes, from the queue, the problem table and the store.
// Nothing here waits or submits.
#pragma once

#include "fs/tree.h"

// A live file only grows or never changes, and may be long. It is read in parts, and has no snapshot.
bool content_is_live(struct node node);
void content_read_live(const struct fs *fs, struct node node, struct span wanted, struct text *out);
// Any other file's bytes or a link's target, as of now.
void content_render(struct fs *fs, struct node node, struct text *out);
// Returns 0 or a negative errno.
int content_attributes(struct fs *fs, struct node node, struct stat *attributes);
