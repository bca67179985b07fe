// Reads what ptxas and clang say of each kernel's registers, spills and shared memory.
#pragma once

#include "engine/base/json.h"

// Adds {"name", "registers", "spill_bytes", "shared_bytes"} to the list `kernels` for each, and to `rest` the
// lines that say something else.
void resources_parse(const char *output, cJSON *kernels, struct text *rest);
