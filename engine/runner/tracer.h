// Loads CUPTI, and collects its records of the device's work. The profiler, the recorder and the player share
// it. A function that can fail returns why, or NULL.
#pragma once

#include "engine/device/gpu_driver.h"
#include "engine/runner/cupti.h"

extern struct cupti_table { CUPTI_FUNCTIONS(GPU_DECLARE_OWN) } cupti;

const char *tracer_load(void);
const char *tracer_explain(int status); // The text lasts until the next call.
// From now on each kernel, copy and fill goes to `take`, by the next tracer_flush at the latest.
const char *tracer_start(void (*take)(const struct cupti_record *record));
void tracer_flush(void);
