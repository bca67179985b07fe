// The second stage: it plays a plan's rounds on an artifact, and gives findings. It has the device to itself
// meanwhile. It knows nothing of languages or of verdicts.
#pragma once

#include "engine/measure/round.h"

void measure_begin(struct rig *rig, const struct plan *plan, struct hardware *hardware,
                   struct artifact *artifact, struct findings *findings);
// Takes the device, and reserves the arena. This and the oracle are all that a test of the problem itself
// needs.
int measure_open_arena(struct rig *rig);
// All that the device must have before the submission is loaded. It may come before the build has finished.
int measure_set_up(struct rig *rig);
// Sets up if need be, plays every round and stops the runner. The findings then say how it went.
void measure_run(struct rig *rig);
// Gives back the memory on the device, and stops the processes that share it. The lock stays with the judge.
void measure_tear_down(struct rig *rig);
