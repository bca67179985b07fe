// A judge that is started ahead of its job loads the driver, and for Python starts a runner, which imports
// PyTorch. Each still serves one job, so no submission meets what another has touched.
#pragma once

#include "engine/host/runner.h"

// Gets ready until the bell (engine/job/session.h). Returns false if the judge should leave instead.
bool standby_wait(const cJSON *order);
// Moves the runner that stands by, if there is one and it runs this interpreter, into `runner`.
void standby_take_runner(const struct host *host, const cJSON *python, struct runner_process *runner);
void standby_end(void); // stops a runner that was not taken
