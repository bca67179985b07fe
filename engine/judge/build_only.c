#include "engine/judge/build_only.h"

#include "engine/host/events.h"
#include "engine/judge/blame.h"
#include "engine/runner/demangle.h"

static void log_kernels(const cJSON *kernels) {
    cJSON *kernel;
    if (kernels->child)
        events_log("\nregisters  spilled bytes  shared bytes  kernel\n");
    cJSON_ArrayForEach(kernel, kernels) {
        SCOPED_FREE char *name = demangle(json_string(kernel, "name"));
        if (name)
            json_set_clean(kernel, "name", name);
        events_log("%9.0f  %13.0f  %12.0f  %s\n", json_number(kernel, "registers"),
                   json_number(kernel, "spill_bytes"), json_number(kernel, "shared_bytes"),
                   json_string(kernel, "name"));
    }
}

// A failure is the file's only if this toolchain builds the problem's starter.
static void confirm_failure(struct trial *trial, const cJSON *job) {
    SCOPED_JSON cJSON *files = blame_starter(trial, job);
    struct trial starter;
    if (!files || trial->verdict == VERDICT_REJECTED || trial->verdict == VERDICT_ERROR)
        return;
    if (trial_build(&starter, trial->host, job, files)) {
        trial->verdict = VERDICT_ERROR;
        error_format(&trial->reason, "the problem's own starter does not build on this host either: %.900s",
                     starter.reason.text);
    }
    trial_free(&starter);
}

static void build_on(struct host *host, const cJSON *job, cJSON *result) {
    struct trial trial;
    words_extend(&host->toolchain.compile, &host->toolchain.usage_flags);
    bool built = trial_build(&trial, host, job, json_get(job, "files")) == 0;
    if (!built)
        confirm_failure(&trial, job);
    compile_log_output(&trial.submission);
    json_set(result, "kernels", cJSON_Duplicate(trial.submission.kernels, true));
    log_kernels(json_get(result, "kernels"));
    json_set_string(result, "target", host->device->arch);
    json_set_number(result, "built", built);
    json_set_number(result, "judged", built || trial.verdict != VERDICT_ERROR);
    json_set_clean(result, "reason", built ? "" : trial.reason.text);
    trial_free(&trial);
}

cJSON *build_only(const cJSON *job) {
    cJSON *result =
        cJSON_Parse("{\"built\": 0, \"judged\": 0, \"target\": \"\", \"reason\": \"\", \"kernels\": []}");
    struct host host;
    struct error error;
    if (host_open(&host, job, &error))
        json_set_clean(result, "reason", error.text);
    else
        build_on(&host, job, result);
    host_close(&host);
    return result;
}
