// Reads the evidence of a round, and words a failure so that it can be mended.
#pragma once

#include "engine/trial/round.h"

int diagnosis_judge(struct trial *trial, const struct round *round, const struct evidence *evidence);
