// After a fault on an NVIDIA GPU, runs the kernel once more under compute-sanitizer to find its source line.
#pragma once

#include "engine/judge/attempt.h"

// Adds to the detail of a finished attempt's failure, and changes nothing else.
void sanitizer_locate_fault(struct attempt *attempt);
