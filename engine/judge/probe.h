// A probe makes sure that a host can judge, and describes it, so that its caller needs no GPU library.
// Its result is {"failure": why}; or for a checkup {}; or else:
//
//   kind, name, arch, gpu, suffixes
//   devices           one --device value for each device that may take jobs
//   lanes             how many jobs each should have in flight
//   compile, offered  the compile command, and the libraries that a kernel may use
//   python            the versions that run a .py; or else python_lack, why none can run
//   peaks
#pragma once

#include "engine/job/job.h"
#include "engine/measure/hardware.h"

cJSON *probe_host(struct hardware *hardware, const struct job *job);
cJSON *probe_refusal(const char *reason);
