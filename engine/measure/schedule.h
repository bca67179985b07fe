// Which rounds a job plays, and in what order. All of it follows from the seed.
#pragma once

#include "engine/measure/round.h"

// On a GPU the submission could take all free memory. So the reference runs once at each shape beforehand,
// which makes it reserve its scratch memory and load its libraries.
int schedule_reserve(struct rig *rig);
int schedule_play(struct rig *rig);
// Traces one more call at each scored shape, for the library check. `suspicions` gets a text for each.
int schedule_trace(struct rig *rig, struct error *suspicions);
