// A host's fault is never the submission's. After a failure, this looks for one: it may start a checkup of
// the device, and run the problem's starter.
#pragma once

#include "engine/judge/attempt.h"

// Excuses a finished attempt's failure, unless the job was left in peace, and the device still works, had
// room, and is known to pass the problem's starter.
void host_faults_rule_out(struct attempt *attempt);
