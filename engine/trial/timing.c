#include "engine/trial/timing.h"

enum { LEAST_PRIMED = 5, LEAST_BRACKETED = 2 };

void times_free(struct times *times) {
    samples_free(&times->primed);
    samples_free(&times->bracketed);
    samples_free(&times->sealed);
}

static void add_all(struct samples *to, const struct samples *from) {
    for (size_t i = 0; i < from->count; i++)
        samples_add(to, from->values[i]);
}

// Both kinds of round are kept or dropped together, since the clock's check compares them.
void timing_settle(struct timing *timing) {
    struct times *kernel = &timing->kernel, *throttled = &timing->throttled;
    if (kernel->primed.count >= LEAST_PRIMED &&
        (kernel->bracketed.count >= LEAST_BRACKETED || !throttled->bracketed.count))
        return;
    timing->throttled_kept = throttled->primed.count;
    add_all(&kernel->primed, &throttled->primed);
    add_all(&kernel->bracketed, &throttled->bracketed);
    add_all(&kernel->sealed, &throttled->sealed);
    times_free(throttled);
}

void timing_forget_kernel(struct timing *timing) {
    times_free(&timing->kernel);
    times_free(&timing->throttled);
    timing->throttled_kept = 0;
}

void timing_free(struct timing *timing) {
    timing_forget_kernel(timing);
    times_free(&timing->empty);
}
