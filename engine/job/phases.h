// Where a job's time goes. The judge is in exactly one phase at any moment, and begins in PHASE_START.
#pragma once

#include "engine/base/json.h"

enum phase {
    PHASE_BUILD,
    PHASE_WAIT,  // for another job to leave the device
    PHASE_START, // contexts, memory, the runner and its end, calibration, and loading the submission
    PHASE_JIT,   // where Python compiles: its import, and each prepare with the call after it
    PHASE_ROUNDS,
    PHASE_REFERENCE, // with the making of inputs
    PHASE_COMPARISON,
    PHASE_PROFILE,
    PHASE_TAPE, // recording and playing, with the making and checking of those rounds
    PHASE_COUNT
};

enum phase phases_enter(enum phase phase); // returns the one that it leaves
// Until phases_let_go, the judge stays in this phase whichever it enters.
void phases_hold(enum phase phase);
void phases_let_go(void);
enum phase phases_current(void);
// Moves time that has been counted, but no more than `from` has.
void phases_move(enum phase from, enum phase to, int64_t nanoseconds);
cJSON *phases_to_json(void); // in seconds
