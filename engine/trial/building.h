// A trial's three builds, which run side by side: the submission, the kit's operations and the problem.
#pragma once

#include "engine/trial/trial.h"

int building_start(struct trial *trial, const cJSON *job);
// Gives the verdict if the submission did not build. The judge's own two are kept even then.
int building_finish(struct trial *trial);
int building_alone(struct trial *trial, const cJSON *job); // the submission only, from start to end
// The judge's own device code, which the first two build too.
int building_start_problem(struct trial *trial);
int building_finish_problem(struct trial *trial);
