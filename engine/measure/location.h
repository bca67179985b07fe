// Words for places in a tensor. An axis goes by the expression that sizes it.
#pragma once

#include "engine/problem/problem.h"

// "y[3][17]": entry `index` of the first `axes` axes.
void location_element(const struct tensor *tensor, const struct kit_tensor *sized, int axes, uint64_t index,
                      struct text *out);
// "x[:][1023]" or "x[:][896..1023]"
void location_region(const struct tensor *tensor, const struct kit_tensor *sized, struct kit_region region,
                     struct text *out);
// Where the wrong elements lie: "everywhere", "only at the last index (383) along rows", ...
void location_spread(const struct tensor *tensor, const struct kit_tensor *sized,
                     const struct kit_findings *found, struct text *out);
