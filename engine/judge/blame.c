#include "engine/judge/blame.h"

#include "engine/base/file.h"
#include "engine/host/events.h"
#include "engine/job/job.h"

#include <string.h>
#include <unistd.h>

#define OWN_CONTEXT_BYTES (2048 * MIB) // what a driver and one context may take

static const char *language_of(const struct trial *trial) {
    return trial->python                                 ? ".py"
           : compile_maps_hip(trial->host, trial->files) ? ".hip"
                                                         : trial->host->kind->suffixes[0];
}

cJSON *blame_starter(const struct trial *trial, const cJSON *job) {
    SCOPED_FREE char *name = format("kernel%s", language_of(trial));
    const cJSON *starter =
        catalog_starter(json_get(job, "starters"), language_of(trial), trial->host->kind->gpu);
    cJSON *files = cJSON_IsString(starter) ? cJSON_CreateObject() : NULL;
    if (files)
        json_set_string(files, name, starter->valuestring);
    return files;
}

// Runs the problem's starter through a few rounds, under the default limits.
static int try_starter(struct trial *failed, const cJSON *job, const cJSON *files, struct error *error) {
    struct host *host = failed->host;
    struct settings given = host->settings, defaults;
    struct trial trial;
    settings_default(&defaults);
    memcpy(host->settings.limits, defaults.limits, sizeof defaults.limits);
    trial_run_aside(&trial, failed, job, files, TRIAL_BRIEF);
    host->settings = given;
    int status =
        trial.verdict == VERDICT_PASS
            ? 0
            : FAIL(error, "the problem's own starter fails on this host too: %.900s", trial.reason.text);
    trial_free(&trial);
    return status;
}

// A kernel is blamed only on a host that is known to build and pass one. Any pass leaves a mark of that.
static void require_working_toolchain(struct trial *trial, const cJSON *job) {
    SCOPED_TEXT key = {0};
    text_printf(&key, "%s %d %s", json_string(job, "problem_version"), trial->host->settings.sandbox,
                language_of(trial));
    if (trial->python)
        json_print(trial->python, false, &key);
    SCOPED_FREE char *mark = host_cache_path(trial->host, key.data, ".passed");
    if (trial->verdict < VERDICT_PASS || trial->verdict > VERDICT_TIMEOUT || access(mark, F_OK) == 0)
        return;
    SCOPED_JSON cJSON *starter = trial->verdict == VERDICT_PASS ? NULL : blame_starter(trial, job);
    if (starter && try_starter(trial, job, starter, &trial->reason))
        trial->verdict = VERDICT_ERROR;
    else if (starter || trial->verdict == VERDICT_PASS)
        file_append(mark, "", 0);
}

// A fresh process looks, since a broken device may hang whoever asks.
static int examine_device(const struct host *host, struct error *error) {
    SCOPED_JSON cJSON *job = job_for_checkup(&host->settings, true);
    struct session session = {0};
    if (session_start(&session, job, NULL, error))
        return -1;
    while (!session_advance(&session)) {
        if (!events_continue(error))
            session_stop(&session);
        session_sleep(&session);
    }
    SCOPED_JSON cJSON *result = job_finish_probe(&session, error);
    return result ? 0 : -1;
}

static int check_room(const struct trial *trial, struct error *error) {
    const struct host *host = trial->host;
    bool starved =
        strcasestr(trial->reason.text, "out of memory") || strstr(trial->reason.text, "OutOfMemory");
    if (!starved || host->foreign_bytes < OWN_CONTEXT_BYTES + host->device->memory_bytes / 20)
        return 0;
    return FAIL(
        error,
        "other processes held %zu MiB of the GPU's memory: stop them, or choose another GPU with --device",
        host->foreign_bytes / MIB);
}

static void require_working_device(struct trial *trial) {
    bool suspect = trial->verdict == VERDICT_CRASH || trial->verdict == VERDICT_TIMEOUT ||
                   (trial->verdict == VERDICT_FLAGGED && same(trial->check, checks[CHECK_CLOCK].name));
    struct error error;
    if (!suspect || !trial->host->kind->gpu || !trial->host->occupied)
        return;
    trial_release(trial);
    if (!check_room(trial, &error) && !examine_device(trial->host, &error))
        return;
    events_log("the kernel failed (%s), but so did the device\n", verdict_names[trial->verdict]);
    trial->verdict = VERDICT_ERROR;
    trial->reason = error;
}

static void require_peace(struct trial *trial) {
    if (trial->verdict == VERDICT_PASS || !events_were_disturbed())
        return;
    trial->verdict = VERDICT_ERROR;
    trial->check = "run";
    error_format(&trial->reason, "the job was stopped or suspended from outside");
}

void blame_confirm(struct trial *trial, const cJSON *job) {
    require_peace(trial);
    require_working_device(trial);
    require_working_toolchain(trial, job);
}
