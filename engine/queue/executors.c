#include "engine/queue/executors.h"

#include "engine/job/job.h"

#include <stdio.h>

#define FIRST_BACKOFF SECOND // between checkups; it doubles
#define LONGEST_BACKOFF (30 * SECOND)

// A launcher decides which device its judge sees, so only the kind is named.
struct executor *executors_open(const cJSON *host, const struct settings *settings, size_t *count) {
    const cJSON *devices = json_get(host, "devices");
    size_t wanted = settings->launcher ? 1 : (size_t)cJSON_GetArraySize(devices);
    *count = settings->jobs && (settings->launcher || settings->jobs < wanted) ? settings->jobs : wanted;
    struct executor *executors = allocate(*count * sizeof *executors);
    for (size_t i = 0; i < *count; i++) {
        struct executor *executor = &executors[i];
        executor->backoff = FIRST_BACKOFF;
        if (settings->launcher) {
            executor->device = json_string(host, "kind");
            snprintf(executor->name, sizeof executor->name, "launcher:%zu", i);
        } else {
            executor->device = cJSON_GetStringValue(cJSON_GetArrayItem(devices, (int)i));
            COPY_STRING(executor->name, executor->device);
        }
    }
    return executors;
}

void executors_close(struct executor *executors, size_t count) {
    struct error error;
    for (size_t i = 0; i < count; i++)
        if (executors[i].checkup.pid) {
            session_stop(&executors[i].checkup);
            cJSON_Delete(session_finish(&executors[i].checkup, &error));
        }
}

int executor_start(const struct executor *executor, const struct settings *settings, cJSON *job,
                   struct session *session, struct error *error) {
    json_set_string(json_get(job, "settings"), "device", executor->device);
    if (session->pid)
        return session_hand_over(session, job) ? 0 : FAIL(error, "cannot hand the job to its judge");
    return session_start(session, job, settings->launcher, error);
}

void executor_suspect(struct executor *executor) {
    if (executor->state == EXECUTOR_WORKING)
        executor->state = EXECUTOR_SUSPECT;
}

void executor_withdraw(struct executor *executor, const char *reason) {
    error_format(&executor->fault, "%s", reason);
    executor->state = executor->checkup.pid ? EXECUTOR_CHECKING : EXECUTOR_SUSPECT;
    executor->next_checkup = now_ns() + executor->backoff;
    executor->backoff = 2 * executor->backoff < LONGEST_BACKOFF ? 2 * executor->backoff : LONGEST_BACKOFF;
}

static void start_checkup(struct executor *executor, const struct settings *settings) {
    SCOPED_JSON cJSON *job = job_for_checkup(settings, false);
    struct error error;
    executor->state = EXECUTOR_CHECKING;
    if (executor_start(executor, settings, job, &executor->checkup, &error))
        executor_withdraw(executor, error.text);
}

static void collect_checkup(struct executor *executor) {
    struct error error;
    SCOPED_JSON cJSON *host = job_finish_probe(&executor->checkup, &error);
    if (!host) {
        executor_withdraw(executor, error.text);
        return;
    }
    executor->state = EXECUTOR_WORKING;
    executor->fault.text[0] = '\0';
    executor->backoff = FIRST_BACKOFF;
    executor->just_checked = true;
}

bool executor_step(struct executor *executor, const struct settings *settings) {
    if (executor->state == EXECUTOR_SUSPECT && now_ns() >= executor->next_checkup)
        start_checkup(executor, settings);
    else if (executor->state == EXECUTOR_CHECKING && session_advance(&executor->checkup))
        collect_checkup(executor);
    else
        return false;
    return true;
}

int64_t executor_next_look(const struct executor *executor) {
    return executor->state == EXECUTOR_CHECKING  ? session_next_look(&executor->checkup)
           : executor->state == EXECUTOR_SUSPECT ? executor->next_checkup
                                                 : INT64_MAX;
}
