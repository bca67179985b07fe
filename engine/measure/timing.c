#include "engine/measure/timing.h"

#include <math.h>

enum { LEAST_PRIMED = 5, LEAST_BRACKETED = 2 };
// An honest kernel's brackets stay within the slack of its primed time. Beyond that the excess is added to
// its time.
#define SLACK_NS 4e3
#define SLACK_SHARE 0.01
// The seal takes longer after a kernel that left dirty lines in the cache. Work that slipped in before its
// end would cost two changes of context, which is several times this.
#define SEAL_SLACK_NS 60e3

// Noise only lengthens a bracket and a liar cannot shorten one, so a low quantile is both fair and safe.
double timing_low(const struct samples *samples) {
    return samples_quantile(samples, 0.25);
}

double timing_bracketed_work_ns(const struct times *times, const struct times *empty) {
    return fmax(timing_low(&times->bracketed) - timing_low(&empty->bracketed),
                timing_low(&times->sealed) - timing_low(&empty->sealed) - SEAL_SLACK_NS);
}

double timing_primed_ns(const struct timing *timing) {
    return fmax(samples_median(&timing->kernel.primed), samples_median(&timing->empty.primed));
}

double timing_excess_ns(const struct timing *timing) {
    return timing_bracketed_work_ns(&timing->kernel, &timing->empty) - timing->write_back_ns -
           (timing_primed_ns(timing) - samples_median(&timing->empty.primed));
}

double timing_beyond_slack_ns(const struct timing *timing) {
    if (!timing->kernel.bracketed.count)
        return 0;
    return fmax(0, timing_excess_ns(timing) - SLACK_NS - SLACK_SHARE * timing_primed_ns(timing));
}

double timing_scored_ns(const struct timing *timing) {
    return timing_primed_ns(timing) + timing_beyond_slack_ns(timing);
}

double timing_unexplained_ns(const struct timing *timing) {
    double excess = timing_low(&timing->kernel.outside) - samples_median(&timing->empty.outside);
    return fmax(0, excess - SLACK_NS - SLACK_SHARE * samples_median(&timing->kernel.spans)) +
           timing_beyond_slack_ns(timing);
}

double timing_device_ns(const struct timing *timing) {
    return fmax(samples_median(&timing->kernel.spans), samples_median(&timing->empty.spans)) +
           timing_unexplained_ns(timing);
}

void times_free(struct times *times) {
    samples_free(&times->spans);
    samples_free(&times->outside);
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
    add_all(&kernel->spans, &throttled->spans);
    add_all(&kernel->outside, &throttled->outside);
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
