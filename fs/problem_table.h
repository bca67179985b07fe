// Owns the problems that a server has read, by slot, with their READMEs. When reload.h finds that one has
// come, changed or gone, this tells the queue and the mount's watchers. It reads no problem's folder.
#pragma once

#include "fs/fs.h"

void problem_table_open(struct problem_table *table);
void problem_table_close(struct problem_table *table);
// Gives the slots from `first` an entry with only a name and a version, until their folders are read.
void problem_table_name_slots(struct fs *fs, size_t first);

// Finds a slot for each of `names` that has none. Fails if some are left without.
int problem_table_make_room(struct fs *fs, const struct words *names, struct error *error);
// Takes what `entry` holds, and offers it. Fails with -ENOSPC if its name has no slot.
int problem_table_put(struct fs *fs, struct catalog_entry *entry);
void problem_table_withdraw(struct fs *fs, const char *name);
// Ends a reload: shows `complaints` in `status`, saves the slots, and wakes watchers of the mount.
void problem_table_publish(struct fs *fs, const struct words *complaints);
