// A judge that is started ahead of its job loads the driver, and for Python starts its runners, which import
// PyTorch. Each still serves one job, so no submission meets what another has touched.
#pragma once

#include "engine/build/interpreter.h"

// Gets ready until the bell (engine/job/session.h). Fails if the judge should leave instead.
int standby_wait(struct target *target, const char *language);
// Moves the runner that stands by for a role, if there is one and it runs this interpreter, into `runner`.
void standby_take_runner(const cJSON *python, enum runner_role role, struct runner_process *runner);
void standby_end(void); // stops the runners that were not taken
