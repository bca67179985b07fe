#include "engine/judge/report.h"

#include "engine/host/phases.h"
#include "engine/trial/clock.h"

#include <math.h>

// Why a check that this mode asks for made no rounds, or what else its reader should know.
static const char *check_note(const struct trial *trial, enum check check) {
    if (check == CHECK_FLOOR && trial->problem.derived)
        return "a reference.py's counts are no lower bound";
    if (check == CHECK_SHAPES && trial->problem.derived && trial->shape_count == trial->scored_count &&
        !problem_workload(&trial->problem, trial->host->kind->gpu)->hidden->child)
        return "problem.json gives no ranges in 'dims'";
    if ((check == CHECK_STRESS || check == CHECK_PERTURBATION) && trial->verdict == VERDICT_PASS &&
        !trial->rounds[check])
        return "the problem has no case of it";
    if (check == CHECK_FLOOR && trial->host->peaks.source && same(trial->host->peaks.source, "measured"))
        return "this device's peaks are only measured";
    if (check == CHECK_LIBRARY && trial->python)
        return !trial_traces(trial)             ? "PyTorch is allowed here"
               : trial->verdict != VERDICT_PASS ? ""
               : trial->trace_worked            ? "by a trace in the kernel's own process"
                                                : "the trace saw no work";
    if (check == CHECK_LIBRARY && !trial->host->settings.sandbox)
        return "the sandbox is off";
    if (check == CHECK_CLOCK && trial->rounds[check] && !trial->clock_verified)
        return "the judge's own liar went unseen on this device";
    if (check == CHECK_DETERMINISM && trial->rounds[check])
        return trial->bits_varied ? "not bitwise equal" : "bitwise equal";
    return "";
}

static const char *check_status(const struct trial *trial, enum check check) {
    if (same(trial->check, checks[check].name) && trial->verdict != VERDICT_ERROR)
        return "fail";
    if (trial->verdict != VERDICT_PASS)
        return "unfinished";
    bool blind = (check == CHECK_CLOCK && !trial->clock_verified) ||
                 (check == CHECK_LIBRARY && trial->python && !trial->trace_worked);
    return !trial->rounds[check] ? "skipped" : blind ? "unverified" : "pass";
}

static void add_checks(const struct trial *trial, cJSON *list) {
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        bool asked = checks[check].runs == RUNS_ALWAYS ||
                     (checks[check].runs == RUNS_IN_AUDIT ? trial_audits(trial) : trial->mode != MODE_TEST);
        if (!asked && !same(trial->check, checks[check].name))
            continue;
        cJSON *row = json_append_object(list);
        json_set_string(row, "name", checks[check].name);
        json_set_string(row, "status", check_status(trial, check));
        json_set_number(row, "rounds", trial->rounds[check]);
        json_set_string(row, "note", check_note(trial, check));
    }
}

// The time at which the problem's own suite would give a shape a fraction of 1.
static double published_ns(const struct trial *trial, const struct shape *shape, double otherwise) {
    const struct problem *problem = &trial->problem;
    const struct peaks *peaks = &trial->host->peaks;
    if (problem->published.flops[0])
        return peaks_compute_ns(peaks, problem->precision,
                                shape_evaluate(problem, shape, problem->published.flops));
    if (problem->published.bytes[0])
        return peaks_memory_ns(peaks, shape_evaluate(problem, shape, problem->published.bytes));
    return otherwise;
}

static void add_shape(const struct trial *trial, int index, cJSON *row) {
    const struct problem *problem = &trial->problem;
    const struct shape *shape = &trial->shapes[index];
    const struct timing *timing = &trial->timings[index];
    const struct samples *primed = &timing->kernel.primed;
    double flops = shape_evaluate(problem, shape, problem->flops),
           bytes = shape_evaluate(problem, shape, problem->bytes);
    double compute = peaks_compute_ns(&trial->host->peaks, problem->precision, flops),
           memory = peaks_memory_ns(&trial->host->peaks, bytes);
    json_set(row, "dims", shape_to_json(problem, shape));
    json_set_number(row, "median_ns", round(clock_scored_ns(timing)));
    // What the clock's check adds to the median, it adds to both ends.
    struct interval interval = samples_interval(primed);
    double added = clock_scored_ns(timing) - samples_median(primed);
    json_set_number(row, "median_low_ns", round(interval.low + added));
    json_set_number(row, "median_high_ns", round(interval.high + added));
    json_set_number(row, "mean_ns", round(samples_mean(primed)));
    json_set_number(row, "std_ns", round(samples_deviation(primed)));
    json_set_number(row, "min_ns", round(samples_quantile(primed, 0)));
    json_set_number(row, "max_ns", round(samples_quantile(primed, 1)));
    json_set_number(row, "p10_ns", round(samples_quantile(primed, 0.1)));
    json_set_number(row, "p90_ns", round(samples_quantile(primed, 0.9)));
    json_set_number(row, "empty_ns", round(samples_median(&timing->empty.primed)));
    if (timing->kernel.bracketed.count)
        json_set_number(row, "bracket_excess_ns", round(clock_excess_ns(timing)));
    json_set_number(row, "runs", (double)primed->count);
    json_set_number(row, "throttled_dropped", (double)timing->throttled.primed.count);
    json_set_number(row, "throttled_kept", (double)timing->throttled_kept);
    json_set_number(row, "flops", flops);
    json_set_number(row, "bytes", bytes);
    json_set_string(row, "roof", compute > memory ? "compute" : "memory");
    json_set_number(row, "fraction", fmax(compute, memory) / json_number(row, "median_ns"));
    json_set_number(row, "peak_fraction",
                    published_ns(trial, shape, fmax(compute, memory)) / json_number(row, "median_ns"));
    if (trial->profiles[index])
        json_set(row, "profile", cJSON_Duplicate(trial->profiles[index], true));
}

// The shapes' errors are independent, so their logarithms add in squares.
double report_spread(const cJSON *result, const char *end) {
    const cJSON *shapes = json_get(result, "shapes"), *row;
    double squares = 0;
    cJSON_ArrayForEach(row, shapes) {
        squares += pow(log(json_number(row, end) / json_number(row, "median_ns")), 2);
    }
    return exp(sqrt(squares) / cJSON_GetArraySize(shapes));
}

// Only a pass shows times: those of any other verdict are not to be believed.
static void add_score(const struct trial *trial, cJSON *result) {
    double log_fraction = 0, log_published = 0;
    int count = 0;
    for (int i = 0; i < trial->scored_count; i++) {
        if (!trial_times(trial, i))
            continue;
        cJSON *row = json_append_object(json_get(result, "shapes"));
        add_shape(trial, i, row);
        log_fraction += log(json_number(row, "fraction"));
        log_published += log(json_number(row, "peak_fraction"));
        count++;
    }
    if (!count)
        return;
    double score = exp(log_fraction / count);
    result_set_score(result, score, exp(log_published / count), clock_geometric_mean_ns(trial));
    result_set_fraction(result, "score_low", score / report_spread(result, "median_high_ns"));
    result_set_fraction(result, "score_high", score * report_spread(result, "median_low_ns"));
    json_set_number(result, "measurements", 1 + (trial->measured_ns[1] > 0));
    cJSON *state = monitor_to_json(&trial->monitor);
    if (state)
        json_set(result, "device_state", state);
}

static void add_errors(const struct trial *trial, cJSON *list) {
    for (int i = 0; i < trial->problem.tensor_count; i++) {
        const struct tensor *tensor = &trial->problem.tensors[i];
        if (!tensor_is_result(tensor))
            continue;
        cJSON *row = json_append_object(list);
        json_set_string(row, "tensor", tensor->name);
        json_set_number(row, "worst", trial->worst[i]);
        json_set_number(row, "worst_bound", tensor->worst);
        json_set_number(row, "rms", trial->rms[i]);
        json_set_number(row, "rms_bound", tensor->rms);
    }
}

cJSON *report_result(const struct trial *trial, const cJSON *job) {
    cJSON *result = result_new(job, trial->verdict, trial->check, trial->reason.text);
    json_set_string(result, "device", trial->host->device->name);
    if (trial_began(trial) || same(trial->check, checks[CHECK_LIBRARY].name))
        add_checks(trial, json_get(result, "checks"));
    if (trial->problem.json) {
        SCOPED_TEXT seed = {0};
        seed_print(&trial->seed, &seed);
        json_set_string(result, "seed", seed.data);
    }
    if (trial->verdict == VERDICT_PASS) {
        json_set_number(result, "audited", trial_audits(trial));
        add_score(trial, result);
        add_errors(trial, cJSON_AddArrayToObject(result, "errors"));
        if (trial->problem.derived)
            json_set_number(result, "bounds_widened", trial->oracle.widening);
    }
    json_set_number(result, "ranked",
                    trial->verdict == VERDICT_PASS && trial->mode == MODE_FULL && !trial->repeating &&
                        !json_get(job, "cases"));
    json_set_number(result, "sandboxed", trial->host->settings.sandbox);
    if (trial->host->peaks.source)
        json_set(result, "peaks", peaks_to_json(&trial->host->peaks));
    json_set(result, "phases", phases_to_json());
    return result;
}
