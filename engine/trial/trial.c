#include "engine/trial/trial.h"

#include "engine/device/lock.h"
#include "engine/host/events.h"
#include "engine/host/phases.h"
#include "engine/host/python.h"
#include "engine/host/standby.h"
#include "engine/job/source.h"
#include "engine/trial/building.h"
#include "engine/trial/link.h"
#include "engine/trial/oracle.h"
#include "engine/trial/profile.h"
#include "engine/trial/schedule.h"
#include "engine/trial/torch_oracle.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define LOOK_INTERVAL (5 * MILLISECOND)

void trial_fail_check(struct trial *trial, enum check check, const char *pattern, ...) {
    va_list arguments;
    struct error reason; // an argument may be the reason so far
    va_start(arguments, pattern);
    vsnprintf(reason.text, sizeof reason.text, pattern, arguments);
    va_end(arguments);
    trial->reason = reason;
    trial->verdict = checks[check].failure;
    trial->check = checks[check].name;
}

bool trial_began(const struct trial *trial) {
    return trial->turn > 1;
}

bool trial_audits(const struct trial *trial) {
    return trial->mode != MODE_BENCHMARK && trial->kind != TRIAL_BRIEF && trial->kind != TRIAL_BASELINE;
}

static bool is_timed(const struct trial *trial) {
    return trial->mode != MODE_TEST && (trial->kind == TRIAL_WHOLE || trial->kind == TRIAL_BASELINE);
}

bool trial_traces(const struct trial *trial) {
    return trial->python && trial_audits(trial) &&
           problem_workload(&trial->problem, trial->host->kind->gpu)->handwritten;
}

bool trial_times(const struct trial *trial, int shape) {
    return is_timed(trial) && shape < trial->scored_count &&
           (trial->mode != MODE_LEADERBOARD || shape == trial->scored_count - 1);
}

static int choose_language(struct trial *trial) {
    const struct device_kind *kind = trial->host->kind;
    const char *name = trial->files->child->string;
    SCOPED_WORDS suffixes = {0};
    words_add_list(&suffixes, kind->suffixes);
    if (!source_is_python(name))
        return source_check_language(name, kind->name, &suffixes, &trial->reason);
    if (trial->host->device->absent)
        return FAIL(&trial->reason, "cannot build '%s' for a target: Python compiles only as it runs", name);
    trial->python = python_find(trial->host, &trial->reason);
    return trial->python ? 0 : FAIL(&trial->reason, "cannot run '%s': %s", name, trial->reason.text);
}

static int read_problem(struct trial *trial, const cJSON *job) {
    const cJSON *cases = json_get(job, "cases");
    trial->problem_code = json_string(job, "problem_code");
    trial->own_shapes_only = json_true(job, "cases_only");
    if (problem_parse(&trial->problem, json_string(job, "problem_json"), &trial->reason))
        return -1;
    return cases ? problem_set_cases(&trial->problem, trial->host->kind->gpu, cases, &trial->reason) : 0;
}

static int read_job(struct trial *trial, const cJSON *job) {
    int mode = find_name(json_string(job, "mode"), mode_names, MODE_COUNT);
    if (mode < 0 || !trial->files || !trial->files->child)
        return FAIL(&trial->reason, "the job has no mode or no kernel");
    for (const cJSON *file = trial->files->child; file; file = file->next)
        if (!cJSON_IsString(file) || !file->string || strchr(file->string, '/'))
            return FAIL(&trial->reason, "the job's files are malformed");
    trial->mode = (enum mode)mode;
    if (choose_language(trial)) {
        trial->verdict = VERDICT_REJECTED;
        return -1;
    }
    trial->best_ns = json_number(job, "best_ns");
    trial->repeating = json_get(job, "seed");
    if (trial->repeating ? seed_parse(&trial->seed, json_string(job, "seed"), &trial->reason)
                         : seed_draw(&trial->seed, &trial->reason))
        return -1;
    return read_problem(trial, job);
}

static int take_device(struct trial *trial) {
    if (host_occupy(trial->host, trial->operations.library_fd, &trial->reason) || oracle_open(trial))
        return -1;
    schedule_choose_shapes(trial);
    return arena_open(&trial->arena, trial->host, &trial->problem, trial->shapes, trial->shape_count,
                      trial->python, &trial->reason);
}

// All that the device must have before the submission is loaded. The runner starts up alongside.
static int set_up(struct trial *trial) {
    return take_device(trial) || link_start(trial) || torch_oracle_start(trial) || schedule_reserve(trial)
               ? -1
               : 0;
}

// Contexts and memory take about as long as a small build. So an idle GPU is set up meanwhile, and given back
// at once if another job is ready for it first.
static int set_up_while_building(struct trial *trial) {
    struct host *host = trial->host;
    if (!host->kind->gpu || host->occupied || trial->python || trial->problem.derived ||
        compile_runs(&trial->operations) || compile_runs(&trial->reference))
        return 0;
    while (!compile_await(&trial->submission, LOOK_INTERVAL)) {
        if (!events_continue(&trial->reason) || (!host->occupied && host_try_lock(host) && set_up(trial)))
            return -1;
        if (!host->occupied || !lock_is_wanted(host->lock))
            continue;
        int status = host_wait(host, &trial->reason);
        trial_release(trial);
        host_vacate(host);
        return status;
    }
    return 0;
}

// Python's start takes seconds, and needs no device.
static int build(struct trial *trial, const cJSON *job) {
    const struct host *host = trial->host;
    standby_take_runner(host, trial->python, &trial->runner);
    if (building_start(trial, job) || (trial->python && link_spawn(trial)) || torch_oracle_spawn(trial))
        return -1;
    if (host->kind->read_state) // its first call loads a library
        host->kind->read_state(host->device, &(struct device_state){0}, false);
    trial->check = "run";
    if (set_up_while_building(trial))
        return -1;
    trial->check = "build";
    if (building_finish(trial))
        return -1;
    trial->check = "run";
    phases_enter(PHASE_START);
    return trial->python && link_await_ready(trial) ? -1 : torch_oracle_await_ready(trial);
}

// Load that began during the job has spoiled its times. The runner goes first, since it could be that load.
static int check_still_idle(struct trial *trial) {
    phases_enter(PHASE_START);
    runner_stop(&trial->runner);
    return host_check_idle(trial->host, &trial->reason);
}

static int play(struct trial *trial) {
    bool timed = is_timed(trial);
    if (!trial->arena.host && set_up(trial))
        return -1;
    events_status("verifying 1/%d", trial->shape_count);
    if (link_await_start(trial) || (timed && host_check_idle(trial->host, &trial->reason)) ||
        schedule_play(trial))
        return -1;
    if (trial->kind == TRIAL_WHOLE)
        profile_collect(trial);
    return timed ? check_still_idle(trial) : 0;
}

static void clear(struct trial *trial, struct host *host, const cJSON *files, enum trial_kind kind) {
    *trial = (struct trial){
        .host = host, .files = files, .kind = kind, .verdict = VERDICT_ERROR, .check = "input"};
    trial->operations.library_fd = trial->reference.library_fd = trial->submission.library_fd = -1;
}

static int begin(struct trial *trial, struct host *host, const cJSON *job, const cJSON *files,
                 enum trial_kind kind) {
    clear(trial, host, files, kind);
    if (read_job(trial, job))
        return -1;
    trial->check = "build";
    return 0;
}

int trial_build(struct trial *trial, struct host *host, const cJSON *job, const cJSON *files) {
    return begin(trial, host, job, files, TRIAL_WHOLE) ? -1 : building_alone(trial, job);
}

int trial_open_problem(struct trial *trial, struct host *host, const cJSON *job) {
    clear(trial, host, NULL, TRIAL_BASELINE);
    return seed_draw(&trial->seed, &trial->reason) || read_problem(trial, job) ||
                   building_start_problem(trial) || torch_oracle_spawn(trial) ||
                   building_finish_problem(trial) || torch_oracle_await_ready(trial) || take_device(trial) ||
                   torch_oracle_start(trial)
               ? -1
               : 0;
}

void trial_run(struct trial *trial, struct host *host, const cJSON *job, const cJSON *files,
               enum trial_kind kind) {
    if (begin(trial, host, job, files, kind))
        return;
    int status = host_begin_build(host, &trial->reason) ? -1 : build(trial, job);
    host_end_build(host);
    if (!status && !play(trial)) {
        trial->verdict = VERDICT_PASS;
        trial->check = "";
        trial->reason.text[0] = '\0';
    }
    phases_enter(PHASE_START);
    runner_stop(&trial->runner);
    sandbox_stop(&trial->submission.sandbox);
}

void trial_run_aside(struct trial *trial, struct trial *first, const cJSON *job, const cJSON *files,
                     enum trial_kind kind) {
    trial_release(first);
    events_mute(true);
    trial_run(trial, first->host, job, files, kind);
    events_mute(false);
}

void trial_release(struct trial *trial) {
    runner_stop(&trial->runner);
    runner_stop(&trial->oracle.process);
    arena_close(&trial->arena);
}

void trial_free(struct trial *trial) {
    trial_release(trial);
    for (int shape = 0; shape < MAX_SHAPES; shape++) {
        timing_free(&trial->timings[shape]);
        cJSON_Delete(trial->profiles[shape]);
    }
    compile_keep(&trial->submission);
    compile_free(&trial->operations);
    compile_free(&trial->reference);
    compile_free(&trial->submission);
    runner_free(&trial->runner);
    runner_free(&trial->oracle.process);
    cJSON_Delete(trial->python);
    problem_free(&trial->problem);
    text_free(&trial->detail);
}
