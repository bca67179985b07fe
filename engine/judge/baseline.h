// Times a job's baseline by the same clock, in a runner of its own, once the submission has passed.
#pragma once

#include "engine/judge/attempt.h"

// Adds `baseline` to a result that has times, and `speedup` if the baseline passed too.
void baseline_compare(struct attempt *attempt, cJSON *result);
