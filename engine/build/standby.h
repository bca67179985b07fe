// A judge that is started ahead of its job loads the driver, and for Python starts a runner, which imports
// PyTorch. Each still serves one job, so no submission meets what another has touched.
#pragma once

#include "engine/build/runner.h"

// Gets ready until the bell (engine/job/session.h). Fails if the judge should leave instead.
int standby_wait(struct target *target, const char *language);
// Moves the runner that stands by, if there is one and it runs this interpreter, into `runner`.
void standby_take_runner(const cJSON *python, struct runner_process *runner);
void standby_end(void); // stops a runner that was not taken
