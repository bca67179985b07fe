// An executor is where jobs run: one of the mount's devices, or one of a launcher's slots. After an error
// there a fresh process examines it, and it is withdrawn until such a checkup passes.
#pragma once

#include "engine/job/session.h"
#include "engine/job/settings.h"

struct executor {
    char name[32];
    const char *device; // as --device takes it
    enum { EXECUTOR_WORKING, EXECUTOR_SUSPECT, EXECUTOR_CHECKING } state;
    struct session checkup;
    struct error fault; // why it is withdrawn; empty if it is not
    int64_t next_checkup, backoff;
    bool just_checked; // no job has ended there since a checkup passed
};

// `host` is as a probe describes it. The caller frees them, after executors_close.
struct executor *executors_open(const cJSON *host, const struct settings *settings, size_t *count);
void executors_close(struct executor *executors, size_t count);
// Starts or collects a checkup. Returns whether the executor has moved on.
bool executor_step(struct executor *executor, const struct settings *settings);
int64_t executor_next_look(const struct executor *executor);
void executor_suspect(struct executor *executor);
void executor_withdraw(struct executor *executor, const char *reason);
// Starts `job` there. Set the session's callbacks first.
int executor_start(const struct executor *executor, const struct settings *settings, cJSON *job,
                   struct session *session, struct error *error);
