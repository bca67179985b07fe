#include "engine/judge/judge.h"

#include "engine/base/process.h"
#include "engine/host/events.h"
#include "engine/host/phases.h"
#include "engine/host/standby.h"
#include "engine/judge/baseline.h"
#include "engine/judge/blame.h"
#include "engine/judge/build_only.h"
#include "engine/judge/culprit.h"
#include "engine/judge/probe.h"
#include "engine/judge/report.h"
#include "engine/judge/soundness.h"
#include "engine/judge/summary.h"

#include <stdio.h>
#include <stdlib.h>

static void judge_on(struct host *host, const cJSON *job) {
    SCOPED_TEXT log = {0};
    struct trial trial;
    events_log("device: %s%s\n", host->device->name, host->settings.sandbox ? "" : ", with no sandbox");
    if (host->crowded)
        events_log("this host gives each GPU fewer than two cores, so times may be too long\n");
    trial_run(&trial, host, job, json_get(job, "files"), TRIAL_WHOLE);
    if (trial.killed) { // a kernel can do that to itself too, so it is blamed if it happens again
        events_log("a process of this job was killed by SIGKILL; trying once more\n");
        trial_free(&trial);
        trial_run(&trial, host, job, json_get(job, "files"), TRIAL_WHOLE);
    }
    blame_confirm(&trial, job);
    culprit_find(&trial, job);
    SCOPED_JSON cJSON *result = report_result(&trial, job);
    baseline_compare(&trial, job, result);
    summary_write(&trial, result, &log);
    events_result(result, log.data); // ahead of any cleaning up
    trial_free(&trial);
}

static void judge_job(const cJSON *job) {
    SCOPED_TEXT log = {0};
    struct host host;
    struct error error;
    if (host_open(&host, job, &error)) {
        SCOPED_JSON cJSON *result = result_new(job, VERDICT_ERROR, "run", error.text);
        result_summary(result, &log);
        events_result(result, log.data);
    } else if (json_true(job, "examine")) {
        SCOPED_JSON cJSON *result = soundness_examine(&host, job);
        events_result(result, "");
    } else {
        judge_on(&host, job);
    }
    host_close(&host);
}

// NULL unless it is a job.
static cJSON *read_job(void) {
    SCOPED_FREE char *line = NULL;
    size_t capacity = 0;
    clearerr(stdin);
    cJSON *job = getline(&line, &capacity, stdin) > 0 ? cJSON_Parse(line) : NULL;
    if (json_get(job, "settings"))
        return job;
    cJSON_Delete(job);
    return NULL;
}

static void serve(const cJSON *job) {
    phases_enter(PHASE_START);
    events_open(json_number(json_get(json_get(job, "settings"), "limits"), "silence"));
    if (json_get(job, "files") && !json_true(job, "compile_only")) {
        judge_job(job);
        return;
    }
    SCOPED_JSON cJSON *result = json_get(job, "files") ? build_only(job) : probe_host(job);
    events_result(result, "");
}

int judge_main(void) {
    process_set_slice(0);
    // The judge's own OpenMP threads must not spin on the cores where a kernel is being timed.
    setenv("OMP_WAIT_POLICY", "passive", 1);
    unsetenv("GOMP_SPINCOUNT");
    unsetenv("OMP_NUM_THREADS");
    setenv("OMP_PROC_BIND", "false", 1);
    SCOPED_JSON cJSON *first = read_job();
    if (!first) {
        fputs("kernalinfs judge: expected a job on standard input\n", stderr);
        return 2;
    }
    events_listen();
    bool stands_by = json_get(first, "standby");
    SCOPED_JSON cJSON *handed = stands_by && standby_wait(first) ? read_job() : NULL;
    if (handed || !stands_by)
        serve(handed ? handed : first);
    standby_end();
    return 0;
}
