// Holds the handlers of FUSE requests. They leave the work to tree.h, content.h and changes.h. Each replies
// exactly once, or leaves the answer to waiters_settle.
#pragma once

#include "fs/fs.h"

extern const struct fuse_lowlevel_ops fs_operations;
