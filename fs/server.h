// The server is one poll loop over /dev/fuse, the judges' pipes and its signals, which drives the rest of
// this folder and the queue. It loads no GPU library and no submitted code. A wait is a stored request, never
// a sleeping thread.
#pragma once

#include "fs/fs.h"

#include <signal.h>

#define SIGNAL_ORPHANED SIGUSR1

enum server_end {
    SERVER_STOPPED,  // by a signal or an unmount
    SERVER_FAILED,   // to start; the connection has the reason
    SERVER_ORPHANED, // all is left as the next server needs it
};

// Builds all from the state directory, the problems' folders and the connection, and frees it again.
// `signals` are blocked.
enum server_end server_run(struct fs *fs, const sigset_t *signals, pid_t supervisor);
