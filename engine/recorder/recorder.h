// The recorder lives in the runner, and hears of the driver's calls through CUPTI. It needs no help from the
// kernel, and need not be trusted: a false tape gives wrong outputs in the player. It never fails a call. If
// it cannot write a tape, it says why on the control page.
//
// `listen` comes before the first code image is loaded. Launches are heard only between `begin` and `end`, so
// other calls are not slowed. A survey must come before each recording: see memory.h. CUPTI serves one
// listener at a time, and after `leave` that can be PyTorch's profiler.
#pragma once

#include "engine/runner/serve.h"

extern const struct recorder recorder;
