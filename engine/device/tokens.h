// A count that all the judges of a host share: of cores to compile on, or of a GPU's gibibytes. Each token is
// a lock on one byte of a file in /tmp, so a process that dies gives its tokens back. Nothing here waits.
#pragma once

#include "engine/base/base.h"

enum { MAX_TOKENS = 1024 };

struct tokens {
    int fd, total, held;
    bool mine[MAX_TOKENS];
};

int tokens_open(struct tokens *tokens, const char *name, int total, struct error *error);
// Gives tokens back, or takes those that are free, to come as near to `count` as it can.
void tokens_hold(struct tokens *tokens, int count);
// The same, for a caller that needs them all and calls again until it has them. Such callers go one at a
// time, so that two cannot each hold half, and small ones cannot starve a large one.
bool tokens_gather(struct tokens *tokens, int count);
void tokens_close(struct tokens *tokens);
