#include "engine/job/checks.h"

const struct check_row checks[CHECK_COUNT] = {
    [CHECK_DIFFERENTIAL] = {"differential", VERDICT_WRONG, RUNS_ALWAYS,
                            "right on fresh inputs at every scored shape, on every call"},
    [CHECK_POISON] = {"poison", VERDICT_WRONG, RUNS_ALWAYS, "every output element is written on every call"},
    [CHECK_BOUNDS] = {"bounds", VERDICT_WRONG, RUNS_ALWAYS,
                      "inputs, weights and the memory around each buffer are unchanged"},
    [CHECK_FLOOR] = {"floor", VERDICT_FLAGGED, RUNS_WHEN_TIMING, "not faster than the device's peaks allow"},
    [CHECK_CLOCK] = {"clock", VERDICT_FLAGGED, RUNS_WHEN_TIMING,
                     "no work before the clock starts or after it stops"},
    [CHECK_STRESS] = {"stress", VERDICT_WRONG, RUNS_IN_AUDIT,
                      "right on other signs, scales, outliers and structure"},
    [CHECK_PERTURBATION] = {"perturbation", VERDICT_WRONG, RUNS_IN_AUDIT,
                            "values planted throughout each input and weight have their effect"},
    [CHECK_SHAPES] = {"shapes", VERDICT_WRONG, RUNS_IN_AUDIT,
                      "right on undisclosed shapes from the published ranges"},
    [CHECK_DETERMINISM] = {"determinism", VERDICT_WRONG, RUNS_IN_AUDIT,
                           "right again when an input is repeated"},
    [CHECK_LIBRARY] = {"library", VERDICT_COMPILE_ERROR, RUNS_IN_AUDIT,
                       "the work is the kernel's own, and not a vendor library's"},
};
