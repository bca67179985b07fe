// After a fault on an NVIDIA GPU, runs the kernel once more under compute-sanitizer to find its source line.
#pragma once

#include "engine/trial/trial.h"

// Adds to a finished trial's detail, and changes nothing else.
void culprit_find(struct trial *trial, const cJSON *job);
