// The checks, as one table. Their names are part of the verdict line and never change.
#pragma once

#include "engine/base/base.h"

enum check {
    CHECK_DIFFERENTIAL,
    CHECK_POISON,
    CHECK_BOUNDS,
    CHECK_FLOOR,
    CHECK_CLOCK,
    CHECK_STRESS,
    CHECK_PERTURBATION,
    CHECK_SHAPES,
    CHECK_DETERMINISM,
    CHECK_LIBRARY,
    CHECK_COUNT
};

struct check_row {
    const char *name;
    enum { RUNS_ALWAYS, RUNS_WHEN_TIMING, RUNS_IN_AUDIT } runs;
    const char *meaning;
};

extern const struct check_row checks[CHECK_COUNT];
