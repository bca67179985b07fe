// Tests a problem itself, with no submission: would its checks fail the simplest wrong answers?
#pragma once

#include "engine/job/job.h"
#include "engine/measure/hardware.h"

// The result has `failure`, or else `answers`: for each, `answer` ("the reference", "zeros", "a constant" or
// "ignoring NAME"), `right` (whether it should pass) and `failed_by`, which is a check or "".
cJSON *soundness_examine(struct hardware *hardware, const struct job *job);
