#include "engine/judge/host_faults.h"

#include "engine/base/file.h"
#include "engine/conclude/verdict.h"
#include "engine/job/events.h"

#include <unistd.h>

#define OWN_CONTEXT_BYTES (2048 * MIB) // what a driver and one context may take

static int try_starter(struct attempt *failed, const cJSON *files, struct error *error) {
    struct attempt starter;
    if (!attempt_plan(&starter, failed->rig.hardware, failed->plan.job, files, PURPOSE_HOST_TEST))
        attempt_run_aside(&starter, failed);
    const struct failure *failure = &starter.findings.failure;
    int status =
        failure->cause == CAUSE_NONE
            ? 0
            : FAIL(error, "the problem's own starter fails on this host too: %.900s", failure->reason.text);
    attempt_free(&starter);
    return status;
}

// A kernel is blamed only on a host that is known to build and pass one. Any pass leaves a mark of that.
static void require_working_toolchain(struct attempt *attempt) {
    const struct build *build = &attempt->build;
    struct failure *failure = &attempt->findings.failure;
    bool passed = failure->cause == CAUSE_NONE;
    SCOPED_TEXT key = {0};
    if (!passed && !failure_is_submissions(failure))
        return;
    text_printf(&key, "%s %d %s", attempt->plan.job->problem_version, attempt->plan.settings.sandbox,
                build->language->suffix);
    if (build->interpreter)
        json_print(build->interpreter, false, &key);
    SCOPED_FREE char *mark = target_cache_path(build->target, key.data, ".passed");
    if (access(mark, F_OK) == 0)
        return;
    SCOPED_JSON cJSON *starter = passed ? NULL : attempt_starter(attempt);
    if (passed || (starter && !try_starter(attempt, starter, &failure->excuse)))
        file_append(mark, "", 0);
}

// A fresh process looks, since a broken device may hang whoever asks.
static int examine_device(const struct settings *settings, struct error *error) {
    SCOPED_JSON cJSON *job = job_for_checkup(settings, true);
    struct session session = {0};
    if (session_start(&session, job, NULL, error))
        return -1;
    while (!session_advance(&session)) {
        if (events_keep_alive(error))
            session_stop(&session);
        session_sleep(&session);
    }
    SCOPED_JSON cJSON *result = job_finish_probe(&session, error);
    return result ? 0 : -1;
}

static int check_room(const struct hardware *hardware, struct error *error) {
    if (hardware->foreign_bytes < OWN_CONTEXT_BYTES + hardware->device->memory_bytes / 20)
        return 0;
    return FAIL(
        error,
        "other processes held %zu MiB of the GPU's memory: stop them, or choose another GPU with --device",
        hardware->foreign_bytes / MIB);
}

static void require_working_device(struct attempt *attempt) {
    const struct hardware *hardware = attempt->rig.hardware;
    struct failure *failure = &attempt->findings.failure;
    bool suspect = failure->cause >= CAUSE_CRASH || failure->cause == CAUSE_BUILD_TIME ||
                   (failure->cause == CAUSE_SUSPECT_TIME && failure->check == CHECK_CLOCK);
    struct error fault;
    if (!suspect || !failure_is_submissions(failure) || !hardware->kind->gpu ||
        hardware->target->lock.hold != HOLD_EXCLUSIVE)
        return;
    measure_tear_down(&attempt->rig);
    if ((failure->cause != CAUSE_OUT_OF_MEMORY || !check_room(hardware, &fault)) &&
        !examine_device(&attempt->plan.settings, &fault))
        return;
    events_log("the kernel failed (%s), but so did the device\n", verdict_names[verdict_of(failure).verdict]);
    failure->excuse = fault;
}

void host_faults_rule_out(struct attempt *attempt) {
    struct failure *failure = &attempt->findings.failure;
    if (failure->cause != CAUSE_NONE && events_were_disturbed()) {
        failure->stage = STAGE_RUN;
        (void)FAIL_BY(failure, CAUSE_HOST, "the job was stopped or suspended from outside");
    }
    require_working_device(attempt);
    require_working_toolchain(attempt);
}
