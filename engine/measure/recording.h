// What the judge keeps of one recorded call, so that it can be played after the runner is gone: the tape, and
// the arena as the call found it. The tape is hostile until it has passed the validator here.
#pragma once

#include "engine/measure/link.h"
#include "engine/tape/tape.h"

struct recording {
    char *bytes; // a copy that the runner cannot reach
    struct tape tape;
    void *start; // on the device: the workspace, and as much of the heap as was in use
    size_t start_offset, start_bytes;
    struct recipe weights;
    unsigned weight_set; // which fixes their addresses
    struct place returned[MAX_TENSORS];
};

// These two come before and after the recorded call. If they fail, `lack` says why the call has no tape.
int recording_keep_start(struct recording *recording, const struct link *link, struct error *lack);
int recording_take_tape(struct recording *recording, const struct link *link, struct error *lack);

// The rest take a link to the player. This puts the tape where its next ORDER_PREPARE finds it.
void recording_offer(const struct recording *recording, struct link *link);
// Puts back all the memory that the call started from, so that no round can leave anything for the next.
int recording_rewind(const struct recording *recording, struct link *link);
void recording_free(struct recording *recording, const struct hardware *hardware);
