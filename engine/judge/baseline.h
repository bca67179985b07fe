// Compares a submission that has passed with its job's baseline. That is timed by the same clock, in a runner
// of its own. The times are kept in the cache, and serve every view until a control shows that the host has
// drifted.
#pragma once

#include "engine/judge/attempt.h"

// Adds `baseline` to a result that has times, and `speedup` if the baseline passed too.
void baseline_compare(struct attempt *attempt, cJSON *result);
