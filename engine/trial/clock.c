#include "engine/trial/clock.h"

#include "engine/host/events.h"
#include "engine/trial/link.h"
#include "engine/trial/returns.h"
#include "engine/trial/round.h"

#include <math.h>

enum { GPU_CONTROL_ROUNDS = 15, CPU_CONTROL_ROUNDS = 5, LIAR_ROUNDS = 5, RETRIES = 2, RETRY_ROUNDS = 12 };
// An honest kernel's brackets stay within the slack of its primed time. Beyond that the excess is added to
// its time, and beyond the limit it is flagged.
#define SLACK_NS 4e3
#define SLACK_SHARE 0.01
#define LIMIT_NS 25e3
#define LIMIT_SHARE 0.05
// The seal takes longer after a kernel that left dirty lines in the cache. Work that slipped in before its
// end would cost two changes of context, which is several times this.
#define SEAL_SLACK_NS 60e3
// The floor allows for cheaper algorithms, such as Winograd's, and for memory clocked above its rating.
#define FLOOR_COMPUTE_SLACK 4
#define FLOOR_MEMORY_SLACK 1.5

// Noise only lengthens a bracket and a liar cannot shorten one, so a low quantile is both fair and safe.
static double low(const struct samples *samples) {
    return samples_quantile(samples, 0.25);
}

// The device time that brackets show, beyond that of an empty call.
static double bracketed_work_ns(const struct times *times, const struct times *empty) {
    return fmax(low(&times->bracketed) - low(&empty->bracketed),
                low(&times->sealed) - low(&empty->sealed) - SEAL_SLACK_NS);
}

static double primed_ns(const struct timing *timing) {
    return fmax(samples_median(&timing->kernel.primed), samples_median(&timing->empty.primed));
}

double clock_excess_ns(const struct timing *timing) {
    return bracketed_work_ns(&timing->kernel, &timing->empty) - timing->write_back_ns -
           (primed_ns(timing) - samples_median(&timing->empty.primed));
}

static double beyond_slack_ns(const struct timing *timing) {
    if (!timing->kernel.bracketed.count)
        return 0;
    return fmax(0, clock_excess_ns(timing) - SLACK_NS - SLACK_SHARE * primed_ns(timing));
}

double clock_scored_ns(const struct timing *timing) {
    return primed_ns(timing) + beyond_slack_ns(timing);
}

double clock_geometric_mean_ns(const struct trial *trial) {
    double sum = 0, count = 0;
    for (int shape = 0; shape < trial->scored_count; shape++) {
        sum += trial_times(trial, shape) ? log(round(clock_scored_ns(&trial->timings[shape]))) : 0;
        count += trial_times(trial, shape);
    }
    return count > 0 ? exp(sum / count) : 0;
}

static int time_empty_calls(struct trial *trial, struct times *times) {
    bool gpu = trial->host->kind->gpu;
    for (int i = 0; i < (gpu ? 2 * GPU_CONTROL_ROUNDS : CPU_CONTROL_ROUNDS); i++)
        if (round_rehearse(trial, ORDER_EMPTY, gpu && i % 2, times))
            return -1;
    return 0;
}

// A bracket sees hidden work only if the two contexts take turns on the device.
static int test_with_liar(struct trial *trial, const struct times *empty) {
    struct times liar = {0};
    int status = 0;
    for (int i = 0; !status && i < LIAR_ROUNDS; i++)
        status =
            round_rehearse(trial, ORDER_LIE, true, &liar) || link_order(trial, ORDER_EMPTY, NULL) ? -1 : 0;
    trial->clock_verified = bracketed_work_ns(&liar, empty) > 0.75 * CONTROL_LIE_NS;
    times_free(&liar);
    return status;
}

// A call leaves its results dirty in the cache, which an empty call does not, and about half of those lines
// are written back while the context changes.
static double write_back_ns(const struct trial *trial) {
    double dirty = 0;
    for (int i = 0; i < trial->problem.tensor_count; i++)
        dirty += tensor_is_result(&trial->problem.tensors[i]) ? (double)trial->arena.slots[i].bytes : 0;
    return peaks_memory_ns(&trial->host->peaks, fmin(dirty, (double)trial->host->device->cache_bytes) / 2);
}

int clock_calibrate(struct trial *trial) {
    trial->clock_verified = !trial->host->kind->gpu;
    for (int shape = 0; shape < trial->scored_count; shape++) {
        struct times *empty = &trial->timings[shape].empty;
        if (!trial_times(trial, shape))
            continue;
        round_set_shape(trial, shape);
        trial->timings[shape].write_back_ns = write_back_ns(trial);
        if (time_empty_calls(trial, empty) || (!trial->clock_verified && test_with_liar(trial, empty)))
            return -1;
    }
    return 0;
}

static int check_floor(struct trial *trial, const struct timing *timing, const char *where) {
    const struct problem *problem = &trial->problem;
    const struct peaks *peaks = &trial->host->peaks;
    // Other load may have held such peaks down, and a reference.py may do work that no result needs.
    if (same(peaks->source, "measured") || problem->derived)
        return 0;
    // A cache's worth of writes may still be on its way to memory when the call ends.
    double bytes =
        shape_evaluate(problem, trial->shape, problem->bytes) - (double)trial->host->device->cache_bytes;
    double compute =
        peaks_compute_ns(peaks, problem->precision, shape_evaluate(problem, trial->shape, problem->flops));
    double least = fmax(compute / FLOOR_COMPUTE_SLACK, peaks_memory_ns(peaks, bytes) / FLOOR_MEMORY_SLACK);
    double median = samples_median(&timing->kernel.primed);
    trial->rounds[CHECK_FLOOR] += (int)timing->kernel.primed.count;
    if (median < least)
        return FAIL_CHECK(
            trial, CHECK_FLOOR,
            "%.1f us at %s is under the %.1f us that the device's peaks allow at the very least",
            median / 1e3, where, least / 1e3);
    return 0;
}

// The new times replace the old, so that whatever is scored has passed the check.
static int time_again(struct trial *trial, struct timing *timing, struct random *random) {
    timing_forget_kernel(timing);
    for (int i = 0; i < 3 * RETRY_ROUNDS; i++) {
        struct round round = round_timed(timing, i % 3 == 2);
        round.inputs.key = random_next(random);
        if (round_play(trial, round))
            return -1;
    }
    timing_settle(timing);
    return 0;
}

// The control rounds need a new runner: the submission could disturb them in its own, to pass for noise.
static int control_drift(struct trial *trial, const struct timing *timing, double *drift) {
    struct times control = {0};
    returns_forget(trial);
    runner_stop(&trial->runner);
    struct runner_process spent = trial->runner; // its output is still to be logged
    trial->runner = (struct runner_process){0};
    int status = link_start(trial) || link_await_start(trial) || time_empty_calls(trial, &control) ? -1 : 0;
    *drift = samples_quantile(&control.bracketed, 0.75) - low(&timing->empty.bracketed);
    times_free(&control);
    runner_free(&trial->runner);
    trial->runner = spent;
    return status;
}

static int check_brackets(struct trial *trial, int shape, const char *where) {
    struct timing *timing = &trial->timings[shape];
    struct random random = {.key = trial->seed.key,
                            .counter = (uint64_t)(shape + 1 + (trial->measured_ns[0] > 0) * MAX_SHAPES)
                                       << 48};
    for (int retry = 0; retry < RETRIES && beyond_slack_ns(timing) > 0; retry++) {
        events_log("clock: %.1f us are unaccounted for at %s; timing it again\n",
                   clock_excess_ns(timing) / 1e3, where);
        if (time_again(trial, timing, &random))
            return -1;
    }
    double excess = clock_excess_ns(timing), drift;
    if (excess <= LIMIT_NS + LIMIT_SHARE * primed_ns(timing)) {
        if (beyond_slack_ns(timing) > 0)
            events_log("clock: %.1f us are added to the time at %s\n", beyond_slack_ns(timing) / 1e3, where);
        return 0;
    }
    if (trial->host->crowded)
        return FAIL_PHASE(
            trial, VERDICT_ERROR, "clock",
            "%.1f us are unaccounted for, but with fewer than two cores for each GPU that may be "
            "the host's doing: give it more (in Slurm, --cpus-per-task)",
            excess / 1e3);
    if (control_drift(trial, timing, &drift))
        return -1;
    if (drift > excess / 2)
        return FAIL_PHASE(trial, VERDICT_ERROR, "clock",
                          "the device is too noisy to time: the judge's own empty calls moved by %.1f us",
                          drift / 1e3);
    return FAIL_CHECK(
        trial, CHECK_CLOCK,
        "a call answers in %.1f us at %s, but keeps the device busy for %.1f us more outside the clock",
        samples_median(&timing->kernel.primed) / 1e3, where, excess / 1e3);
}

int clock_check(struct trial *trial, int shape) {
    const struct times *times = &trial->timings[shape].kernel;
    SCOPED_TEXT where = {0};
    shape_describe(&trial->problem, trial->shape, &where);
    timing_settle(&trial->timings[shape]);
    // On the CPU every round is its own bracket, and the warden has already vouched for each.
    if (trial->host->kind->gpu && check_brackets(trial, shape, where.data))
        return -1;
    trial->rounds[CHECK_CLOCK] +=
        (int)(trial->host->kind->gpu ? times->bracketed.count : times->primed.count);
    return check_floor(trial, &trial->timings[shape], where.data);
}
