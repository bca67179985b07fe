// Prepares, checks and unmounts the directory on which the tree is mounted. It sees a mount only from
// outside, through the kernel's table of mounts, so any command may use it.
#pragma once

#include "engine/base/text.h"

// Makes the directory if need be, and clears the remains of a daemon that died. Returns its resolved
// path, which the caller frees, or NULL.
char *mount_point_prepare(const char *directory, struct error *error);
bool mount_point_serves(const char *path, const char *state); // both resolved
// Unmounts, and returns once the daemon has let go of its state directory.
int mount_point_release(const char *directory, struct error *error);
// What this host lacks for mounting, with the remedy; NULL if nothing is known to be missing.
const char *mount_point_lack(void);
const char *mount_point_sharing_lack(void);                       // likewise, for -o allow_other
const char *mount_point_advice(const struct words *fuse_options); // never NULL
