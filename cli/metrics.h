// Turns a result into the two files of Frontier-Engineering's frontier_eval. Each is a flat object.
#pragma once

#include "cli/judging.h"

cJSON *metrics_numbers(const cJSON *result, double runtime_s);
// `host` is a probe's description, or NULL if the probe failed.
cJSON *metrics_artifacts(const struct judging *judging, const cJSON *result, const cJSON *host);
