// A finished trial as result.json.
#pragma once

#include "engine/trial/trial.h"

cJSON *report_result(const struct trial *trial, const cJSON *job);
// The factor between a result's time and one end of its interval: "median_low_ns" or "median_high_ns".
double report_spread(const cJSON *result, const char *end);
