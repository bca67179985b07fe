// Brings directories of the store onto the disk, in a thread, so that no reader waits on another's fsync.
#pragma once

#include "engine/base/text.h"

#include <pthread.h>

struct syncer {
    const char *top; // the state directory
    int wake;        // readable after each batch; syncer_collect clears it
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t work;
    struct words paths;
    uint64_t asked, done, reached; // tickets; `reached` is `done` as last collected
    uint64_t spoiled;              // `reached` when a failure was last collected
    int failure;                   // the negative errno of the last batch that failed
    bool running;
};

int syncer_start(struct syncer *syncer, const char *top, struct error *error);
// Syncs a file, or a directory with all that it holds, and the directories above it. Returns a ticket.
uint64_t syncer_ask(struct syncer *syncer, const char *path);
// Brings `reached` up to date. Returns 0, or the negative errno of any failure since the last call.
int syncer_collect(struct syncer *syncer);
void syncer_stop(struct syncer *syncer); // after what has been asked
