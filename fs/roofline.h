// Renders roofline.svg: the newest timed run's shapes under the device's roofline, and the score of each
// attempt. It reads a run index, and one result from the store.
#pragma once

#include "engine/problem/problem.h"
#include "engine/queue/run_index.h"

void roofline_render(const struct run_index *index, enum precision precision, const cJSON *host,
                     struct text *out);
