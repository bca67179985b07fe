// The end of a job's log: its checks, times and verdict, for whoever must fix or speed up the kernel.
#pragma once

#include "engine/trial/trial.h"

void summary_write(const struct trial *trial, const cJSON *result, struct text *out);
