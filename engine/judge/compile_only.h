// A job with `compile_only`: it builds the kernel for a target, which need not be in this host, and runs
// nothing. Its result is {"built": 1 or 0, "judged", "target", "reason", "kernels": [...]}.
#pragma once

#include "engine/job/job.h"
#include "engine/measure/hardware.h"

cJSON *compile_only_run(struct hardware *hardware, const struct job *job);
cJSON *compile_only_refusal(const char *reason); // for a host that cannot even try
