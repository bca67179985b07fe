// The third stage: it turns findings into result.json. It only computes, and touches no process or device.
#pragma once

#include "engine/measure/findings.h"

// `plan` has no problem if the job failed before one was made.
cJSON *report_result(const struct plan *plan, const struct findings *findings, const char *device);
// Adds `baseline` to a result that has times, from the result of `file`; and `speedup`, if that passed too.
void report_add_baseline(cJSON *result, const char *file, const cJSON *base);
