// The one place where a cause becomes a verdict.
#pragma once

#include "engine/job/failure.h"
#include "engine/job/result.h"

struct outcome {
    enum verdict verdict;
    const char *word; // the check or the stage that follows it in the verdict line
    const char *reason;
    int failed_check; // or -1
};

struct outcome verdict_of(const struct failure *failure);
