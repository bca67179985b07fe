// A runner's process, from its start until it is given a job. Until then it holds no submitted code and does
// not touch the device, so it can be started while another job has that, or before there is a job at all.
#pragma once

#include "engine/device/target.h"
#include "engine/job/failure.h"
#include "engine/runner/control.h"

// How to start a runner. A language writes it, and whoever needs a runner need not know which.
struct runner_command {
    struct sandbox_plan plan;
    bool gpu, may_fork;
    bool has_room_for_tape; // after its control page
};

struct runner_process {
    struct sandbox sandbox; // its pid is 0 unless the runner lives
    struct shared_memory control;
    struct control *page; // in that memory
    int socket;           // takes the job's descriptors to it, or a rehearsal's records
    bool stepped;         // it runs only while its warden lets it, as on the CPU
    bool ready;           // it has started up, and waits for them
};

enum { RUNNER_PATIENCE_S = 60 }; // for a runner with no submission in it

// Ends a command with `program`, which is built beside the judge, and gives it the device.
void runner_complete_command(struct runner_command *command, const struct target *target,
                             const char *program);
// Starts one, unless `runner` lives already.
int runner_spawn(struct runner_process *runner, const struct runner_command *command, struct error *error);
// Waits for `patience` nanoseconds at most. The news is WARDEN_STOPPED once it is ready, and WARDEN_SILENT
// until then.
struct warden_report runner_look(struct runner_process *runner, int64_t patience);
int runner_await_ready(struct runner_process *runner, const struct settings *settings,
                       struct failure *failure);
// Words the end of a runner that never held a submission, which is the host's fault.
int runner_fail_early(const struct runner_process *runner, const char *what, struct failure *failure);
// Adds "did not finish within 3 s", "called exit(1)" or the like. Fails if the sandbox was killed from
// outside.
int runner_describe_end(struct warden_report report, double limit_s, const struct settings *settings,
                        struct text *out, struct failure *failure);
int runner_give(struct runner_process *runner, int arena_fd, int library_fd, struct error *error);
// Returns once every process of the runner is gone. Its output stays, until runner_free.
void runner_stop(struct runner_process *runner);
void runner_free(struct runner_process *runner);
