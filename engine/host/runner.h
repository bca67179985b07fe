// A runner's process, from its start until it is given a job. Until then it holds no submitted code and does
// not touch the device, so it can be started while another job has that, or before there is a job at all.
#pragma once

#include "engine/host/host.h"
#include "engine/runner/control.h"

struct runner_process {
    struct sandbox sandbox; // its pid is 0 unless the runner lives
    struct shared_memory control;
    int socket; // takes the job's descriptors to it
    bool ready; // it has started up, and waits for them
};

struct runner_kind {
    const cJSON *python; // the interpreter, or NULL
    const char *tool;    // a program to run it under, or NULL
    bool oracle;
};

int runner_spawn(struct runner_process *runner, const struct host *host, struct runner_kind kind,
                 struct error *error);
// Waits a moment at most. The news is WARDEN_STOPPED once it is ready, and WARDEN_SILENT until then.
struct warden_report runner_look(struct runner_process *runner, const struct host *host);
// Looks until there is other news than that, or for `patience` nanoseconds.
int runner_await_ready(struct runner_process *runner, const struct host *host, int64_t patience,
                       struct warden_report *report, struct error *error);
int runner_give(struct runner_process *runner, int arena_fd, int library_fd, struct error *error);
// Returns once every process of the runner is gone. Its output stays, until runner_free.
void runner_stop(struct runner_process *runner);
void runner_free(struct runner_process *runner);
