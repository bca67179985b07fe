// The measured times of one shape.
#pragma once

#include "engine/trial/samples.h"

#include <stdbool.h>

// Of one kind of call.
struct times {
    struct samples primed;    // from go to the answer
    struct samples bracketed; // from before the inputs are shared until the judge has the device back
    struct samples sealed;    // from the same start until the outputs are sealed
};

struct timing {
    struct times kernel, empty;
    struct times throttled; // the kernel's rounds that are dropped
    size_t throttled_kept;  // primed ones that count all the same
    double write_back_ns;   // what a bracket may show beyond the call itself
};

void times_free(struct times *times);
// Call when a shape's rounds have been played. If too few were not throttled, the others count too.
void timing_settle(struct timing *timing);
void timing_forget_kernel(struct timing *timing); // all but the calibration
void timing_free(struct timing *timing);
