// Serves a problem's `ctl` file. Commands are written to it, one a line, to cancel a run or queue it again.
// It reads as its usage.
#pragma once

#include "fs/tree.h"

void ctl_usage(struct fs *fs, struct node ctl, struct text *out);
// Returns 0, or -EINVAL at the first bad line. An errno says little, so the usage then ends with the cause.
int ctl_execute(struct fs *fs, struct node ctl, const char *bytes, size_t size);
