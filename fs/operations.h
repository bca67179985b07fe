// The FUSE requests. Each handler replies exactly once, or leaves the answer to waiters_settle.
#pragma once

#include "fs/fs.h"

extern const struct fuse_lowlevel_ops fs_operations;
