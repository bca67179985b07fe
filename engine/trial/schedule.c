#include "engine/trial/schedule.h"

#include "engine/host/events.h"
#include "engine/host/phases.h"
#include "engine/trial/clock.h"
#include "engine/trial/link.h"
#include "engine/trial/oracle.h"
#include "engine/trial/profile.h"
#include "engine/trial/round.h"

#include <math.h>
#include <string.h>

// Timing goes by blocks of primed and bracketed rounds. A slow kernel needs only one.
enum {
    WARM_ROUNDS = 3,
    BLOCK_PRIMED = 5,
    BLOCK_BRACKETED = 2,
    LEAST_BLOCKS = 4,
    LEADERBOARD_BLOCKS = 20,
    MOST_BLOCKS = 4000
};
enum { MAX_DECK = LEAST_BLOCKS * (BLOCK_PRIMED + BLOCK_BRACKETED) + MAX_STRESS + MAX_TENSORS + 1 };
#define STEADY_NS 200 // the cost of launching drifts by more than this between jobs
#define SLOW_NS (20.0 * MILLISECOND)

// Rounds of the audit are shuffled in among the timed ones, so that no count of calls tells them apart.
struct deck {
    struct round rounds[MAX_DECK];
    int count;
};

// Each shape draws from a stream of its own, so the length of one's timing does not change the next.
static struct random stream(const struct trial *trial, int number) {
    return (struct random){.key = trial->seed.key, .counter = (uint64_t)number << 32};
}

void schedule_choose_shapes(struct trial *trial) {
    const struct workload *workload = problem_workload(&trial->problem, trial->host->kind->gpu);
    struct random random = stream(trial, 0);
    trial->shape_count = trial->scored_count = trial->kind == TRIAL_BRIEF ? 1 : workload->shape_count;
    memcpy(trial->shapes, workload->shapes, sizeof workload->shapes);
    if (trial_audits(trial) && !trial->own_shapes_only)
        trial->shape_count += hidden_shapes(&trial->problem, workload, random_next(&random), trial->python,
                                            trial->shapes + trial->scored_count);
}

// The audit's rounds that need no new weights.
static void add_audit(struct deck *deck, const struct problem *problem) {
    for (int i = 0; i < problem->stress_count; i++)
        if (!problem->stress[i].weights)
            deck->rounds[deck->count++] = (struct round){.check = CHECK_STRESS, .inputs.stress = i + 1};
    for (int i = 0; i < problem->tensor_count; i++)
        if (problem->tensors[i].plant != 0 && tensor_is_loaded(&problem->tensors[i]))
            deck->rounds[deck->count++] =
                (struct round){.check = CHECK_PERTURBATION, .inputs.planted = i + 1};
}

static void add_any_audit(struct deck *deck, const struct problem *problem, struct random *random) {
    struct deck all = {0};
    add_audit(&all, problem);
    if (all.count)
        deck->rounds[deck->count++] = all.rounds[random_below(random, all.count)];
}

static void add_block(struct deck *deck, struct trial *trial, int shape) {
    for (int i = 0; i < BLOCK_PRIMED + (trial->host->kind->gpu ? BLOCK_BRACKETED : 0); i++)
        deck->rounds[deck->count++] = round_timed(&trial->timings[shape], i >= BLOCK_PRIMED);
}

// A repeated input is never timed, since remembering its answer would pay.
static int play_twice(struct trial *trial, struct round round) {
    round.check = CHECK_DIFFERENTIAL;
    if (round_play(trial, round))
        return -1;
    uint64_t first = trial->checksum;
    round.check = CHECK_DETERMINISM;
    if (round_play(trial, round))
        return -1;
    trial->bits_varied |= trial->checksum != first;
    return 0;
}

static int play_deck(struct trial *trial, struct deck *deck, struct random *random) {
    while (deck->count) {
        int64_t drawn = random_below(random, deck->count);
        struct round round = deck->rounds[drawn];
        deck->rounds[drawn] = deck->rounds[--deck->count];
        round.inputs.key = random_next(random);
        if (round.check == CHECK_DETERMINISM ? play_twice(trial, round) : round_play(trial, round))
            return -1;
    }
    return 0;
}

// Autotuning that runs its trials on the real buffers spoils the first call alone. It is still wrong, but
// the reason can point to the cause.
static int play_first(struct trial *trial, struct round round, struct random *random) {
    if (!round_play(trial, round))
        return 0;
    if (trial->verdict != VERDICT_WRONG)
        return -1;
    struct error reason = trial->reason;
    struct text detail = trial->detail;
    const char *check = trial->check;
    int counted[CHECK_COUNT];
    memcpy(counted, trial->rounds, sizeof counted);
    trial->detail = (struct text){0};
    round.inputs.key = random_next(random);
    bool recovered = !round_play(trial, round);
    memcpy(trial->rounds, counted, sizeof counted);
    text_free(&trial->detail);
    trial->detail = detail;
    return FAIL_PHASE(trial, VERDICT_WRONG, check, "%.900s%s", reason.text,
                      recovered ? "; that was the first call at this shape, and the second was right" : "");
}

// Checked like any other, but not scored: caches and lazy loading are still settling.
static int warm_up(struct trial *trial, struct random *random, bool *slow) {
    struct times times = {0};
    int status = play_first(trial, (struct round){.inputs.key = random_next(random)}, random);
    for (int i = 1; !status && i < WARM_ROUNDS; i++)
        status = round_play(trial, (struct round){.inputs.key = random_next(random), .times = &times});
    *slow = samples_quantile(&times.primed, 0) > SLOW_NS;
    samples_free(&times.primed);
    return status;
}

static bool needs_more_timing(const struct trial *trial, const struct timing *timing, int64_t started) {
    const struct samples *primed = &timing->kernel.primed, *dropped = &timing->throttled.primed;
    bool at_length = trial->mode == MODE_LEADERBOARD;
    size_t blocks = (primed->count + dropped->count) / BLOCK_PRIMED;
    // Our own wish for more samples must not run a kernel into its limit.
    double longest_s = fmin(20, trial->host->settings.limits[LIMIT_TOTAL] / 2);
    int64_t budget = at_length ? (int64_t)(longest_s * SECOND) : SECOND / trial->scored_count;
    if (blocks < LEAST_BLOCKS &&
        samples_median(primed->count ? primed : dropped) <= SLOW_NS) // it was slow only while warming up
        return true;
    if (blocks >= MOST_BLOCKS || now_ns() - started >= budget)
        return false;
    size_t wanted = at_length ? LEADERBOARD_BLOCKS : dropped->count ? LEAST_BLOCKS : 0;
    return primed->count < wanted * BLOCK_PRIMED ||
           samples_uncertainty(primed) >
               (at_length ? 0.001 : fmax(0.003, STEADY_NS / samples_median(primed)));
}

// A shape's extent in the seed is twice its number of further blocks, plus 1 if it began as a slow kernel.
static int extend_timing(struct trial *trial, int shape, int64_t started, struct random *random) {
    unsigned *extent = &trial->seed.extent[shape];
    for (unsigned played = 0;
         trial->repeating ? played < *extent / 2 : needs_more_timing(trial, &trial->timings[shape], started);
         played++) {
        struct deck deck = {0};
        *extent += trial->repeating ? 0 : 2;
        add_block(&deck, trial, shape);
        if (trial_audits(trial))
            add_any_audit(&deck, &trial->problem, random);
        if (play_deck(trial, &deck, random))
            return -1;
    }
    return 0;
}

static int play_with_weights(struct trial *trial, enum check check, struct recipe weights,
                             struct random *random) {
    struct round round = {.check = check, .inputs = {.key = random_next(random), .stress = weights.stress}};
    return round_set_weights(trial, weights) ? -1 : round_play(trial, round);
}

// Values are planted in the weights that the kernel already has, so that only they can explain a failure.
// A weight in which none can be planted is drawn afresh.
static int audit_weights(struct trial *trial, struct random *random) {
    const struct problem *problem = &trial->problem;
    uint64_t key = trial->weights.key;
    bool unplanted = false;
    for (int i = 0; i < problem->tensor_count; i++) {
        const struct tensor *tensor = &problem->tensors[i];
        unplanted |= tensor->role == ROLE_WEIGHT && tensor->plant == 0;
        if (tensor->role == ROLE_WEIGHT && tensor->plant != 0 &&
            play_with_weights(trial, CHECK_PERTURBATION, (struct recipe){.key = key, .planted = i + 1},
                              random))
            return -1;
    }
    for (int i = 0; i < problem->stress_count; i++)
        if (problem->stress[i].weights &&
            play_with_weights(trial, CHECK_STRESS,
                              (struct recipe){.key = random_next(random), .stress = i + 1}, random))
            return -1;
    return unplanted ? play_with_weights(trial, CHECK_DIFFERENTIAL,
                                         (struct recipe){.key = random_next(random)}, random)
                     : 0;
}

static int play_scored(struct trial *trial, int shape, struct random *random) {
    struct deck deck = {0};
    bool slow, timed = trial_times(trial, shape);
    if (warm_up(trial, random, &slow))
        return -1;
    if (timed && !trial->repeating)
        trial->seed.extent[shape] = slow;
    for (int i = 0; timed && i < (trial->seed.extent[shape] % 2 ? 1 : LEAST_BLOCKS); i++)
        add_block(&deck, trial, shape);
    if (trial_audits(trial)) {
        add_audit(&deck, &trial->problem);
        deck.rounds[deck.count++] = (struct round){.check = CHECK_DETERMINISM};
    }
    int64_t started = now_ns();
    if (play_deck(trial, &deck, random) ||
        (timed && (extend_timing(trial, shape, started, random) || clock_check(trial, shape))))
        return -1;
    return trial_audits(trial) ? audit_weights(trial, random) : 0;
}

static int play_hidden(struct trial *trial, struct random *random) {
    struct deck deck = {0};
    if (play_first(trial, (struct round){.check = CHECK_SHAPES, .inputs.key = random_next(random)}, random))
        return -1;
    add_any_audit(&deck, &trial->problem, random);
    return play_deck(trial, &deck, random);
}

static int play_shape(struct trial *trial, int shape) {
    struct random random = stream(trial, 1 + shape);
    SCOPED_TEXT name = {0};
    bool scored = shape < trial->scored_count;
    if (trial_times(trial, shape))
        events_status("timing %d/%d", shape + 1, trial->scored_count);
    else
        events_status("verifying %d/%d", shape + 1, trial->shape_count);
    round_set_shape(trial, shape);
    if (round_set_weights(trial, (struct recipe){.key = random_next(&random)}) ||
        (scored ? play_scored(trial, shape, &random) : play_hidden(trial, &random)))
        return -1;
    shape_describe(&trial->problem, trial->shape, &name);
    if (scored)
        events_log("right at %s\n", name.data);
    return 0;
}

// As many rounds as the first time, on new inputs.
static int time_shape_again(struct trial *trial, int shape) {
    struct random random = stream(trial, 2 + trial->shape_count + shape);
    unsigned extent = trial->seed.extent[shape];
    bool slow;
    events_status("timing %d/%d", shape + 1, trial->scored_count);
    round_set_shape(trial, shape);
    if (round_set_weights(trial, (struct recipe){.key = random_next(&random)}) ||
        warm_up(trial, &random, &slow))
        return -1;
    for (unsigned block = 0; block < (extent % 2 ? 1 : LEAST_BLOCKS) + extent / 2; block++) {
        struct deck deck = {0};
        add_block(&deck, trial, shape);
        if (play_deck(trial, &deck, &random))
            return -1;
    }
    return clock_check(trial, shape);
}

// A time that would be a new best was picked for being low. So there is a second, and the slower one counts.
static int measure_again(struct trial *trial) {
    struct timing first[MAX_SHAPES];
    int status = 0;
    int64_t spent_ns = trial->spent_ns;
    trial->spent_ns = 0; // our own doubt must not run a kernel into its limit
    trial->measured_ns[0] = clock_geometric_mean_ns(trial);
    events_log("this would be a new best, so it is measured again\n");
    memcpy(first, trial->timings, sizeof first);
    for (int shape = 0; shape < trial->scored_count; shape++) {
        trial->timings[shape] =
            (struct timing){.empty = first[shape].empty, .write_back_ns = first[shape].write_back_ns};
        status = status ? status : time_shape_again(trial, shape);
    }
    trial->measured_ns[1] = status ? 0 : clock_geometric_mean_ns(trial);
    trial->spent_ns = spent_ns;
    bool first_counts = trial->measured_ns[0] > trial->measured_ns[1];
    for (int shape = 0; shape < trial->scored_count; shape++) {
        timing_forget_kernel(first_counts ? &trial->timings[shape] : &first[shape]);
        if (first_counts)
            trial->timings[shape] = first[shape];
    }
    return status;
}

// This comes last, because a profiler slows every later launch. The calls before it let autotuning finish.
static int trace_shapes(struct trial *trial) {
    struct random random = stream(trial, 1 + trial->shape_count);
    for (int shape = 0; shape < trial->scored_count; shape++) {
        round_set_shape(trial, shape);
        if (round_set_weights(trial, (struct recipe){.key = random_next(&random)}))
            return -1;
        profile_clear(trial);
        for (int i = 0; i <= WARM_ROUNDS; i++)
            if (round_play(trial,
                           (struct round){.inputs.key = random_next(&random), .traced = i == WARM_ROUNDS}))
                return -1;
        trial->rounds[CHECK_LIBRARY]++;
        profile_read(trial, shape);
    }
    trial->trace_worked = link_page(trial)->traces == trial->scored_count;
    return 0;
}

int schedule_reserve(struct trial *trial) {
    struct evidence evidence;
    for (int shape = 0; trial->host->kind->gpu && shape < trial->shape_count; shape++) {
        round_set_shape(trial, shape);
        if (oracle_generate(trial, true, (struct recipe){0}, NO_REGION) ||
            oracle_generate(trial, false, (struct recipe){0}, NO_REGION) ||
            oracle_examine(trial, false, &evidence))
            return -1;
    }
    return 0;
}

int schedule_play(struct trial *trial) {
    if (clock_calibrate(trial) || link_order(trial, ORDER_LOAD, NULL))
        return -1;
    phases_enter(PHASE_ROUNDS);
    for (int shape = 0; shape < trial->shape_count; shape++)
        if (play_shape(trial, shape))
            return -1;
    if (trial->shape_count > trial->scored_count)
        events_log("right at %d undisclosed shapes\n", trial->shape_count - trial->scored_count);
    bool full = trial->mode == MODE_FULL && trial->kind == TRIAL_WHOLE;
    if (!trial->repeating)
        trial->seed.twice = full && clock_geometric_mean_ns(trial) < trial->best_ns;
    if (full && trial->seed.twice && measure_again(trial))
        return -1;
    return trial_traces(trial) ? trace_shapes(trial) : 0;
}
