// A host's fault is never the submission's.
#pragma once

#include "engine/trial/trial.h"

// Turns a finished trial's failure into `error` unless the job was left in peace, and the device still
// works, had room, and is known to
// pass the problem's starter.
void blame_confirm(struct trial *trial, const cJSON *job);
// The problem's starter in the trial's language, as the files of a job. NULL if it has none.
cJSON *blame_starter(const struct trial *trial, const cJSON *job);
