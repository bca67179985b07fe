#include "engine/host/runner.h"

#include "engine/base/file.h"
#include "engine/base/paths.h"
#include "engine/host/events.h"
#include "engine/host/python.h"
#include "engine/host/toolbox.h"
#include "engine/sandbox/filter.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#define LOOK (2 * MILLISECOND)

_Static_assert((int)RUNNER_FD_CONTROL == (int)WARDEN_FD_PASSED,
               "the runner's descriptors follow the warden's");

static void add_tool(const struct host *host, const char *tool, struct sandbox_plan *plan) {
    SCOPED_FREE char *folder = path_parent(tool);
    SCOPED_WORDS prefixes = {0};
    toolbox_show_tools(host, &prefixes, plan);
    sandbox_show(plan, folder);
    toolbox_hide_secrets(host, plan);
    plan->semaphores = true;
    words_add(&plan->command, tool);
}

static void add_tracer(const char *library, struct sandbox_plan *plan) {
    sandbox_show_library(plan, library);
    device_show_libraries(plan, (const char *[]){"libutil.so.1", NULL});
    words_take(&plan->environment,
               plan->isolated ? format(RUNNER_CUPTI_VARIABLE "=" SANDBOX_LIBRARIES "/%s", path_name(library))
                              : format(RUNNER_CUPTI_VARIABLE "=%s", library));
}

static void plan_runner(const struct host *host, struct runner_kind kind, struct sandbox_plan *plan) {
    const cJSON *python = kind.python;
    SCOPED_FREE char *program = paths_program(python ? "kernalinfs-runner.so" : "kernalinfs-runner");
    if (kind.tool)
        add_tool(host, kind.tool, plan);
    if (python)
        python_plan(host, python, kind.oracle ? "oracle.py" : "runner.py", plan);
    else
        host->kind->furnish_native(&host->toolchain, plan);
    if (!python && host->toolchain.tracer)
        add_tracer(host->toolchain.tracer, plan);
    WORDS_ADD(&plan->command, plan->isolated ? "/runner" : program, host->kind->name);
    sandbox_show_as(plan, program, "/runner");
    host->kind->furnish(host->device, plan);
}

int runner_spawn(struct runner_process *runner, const struct host *host, struct runner_kind kind,
                 struct error *error) {
    SCOPED_FD int filter = filter_for_runner(host->kind->gpu, kind.python || kind.tool, error);
    int ends[2];
    if (filter < 0 || cpu_kind.share(sizeof(struct control), &runner->control, error))
        return -1;
    runner->socket = -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return FAIL(error, "cannot make a socket: %s", strerror(errno));
    SCOPED_FD int theirs = ends[1];
    runner->socket = ends[0];

    int fds[] = {runner->control.fd, theirs, theirs, filter};
    struct sandbox_plan plan = {.isolated = host->settings.sandbox,
                                .settings = &host->settings,
                                .passed_fds = fds,
                                .passed_count = COUNT(fds),
                                .stepped = !host->kind->gpu,
                                .forks = kind.python};
    plan_runner(host, kind, &plan);
    int status = sandbox_start(&runner->sandbox, &plan, error);
    sandbox_plan_free(&plan);
    return status;
}

struct warden_report runner_look(struct runner_process *runner, const struct host *host) {
    struct control *page = (struct control *)runner->control.base;
    struct warden_report report = sandbox_wait(&runner->sandbox, runner->ready ? 0 : now_ns() + LOOK);
    runner->ready |= host->kind->gpu ? CONTROL_READ(page->ready) != 0 : report.news == WARDEN_STOPPED;
    return runner->ready && report.news == WARDEN_SILENT ? (struct warden_report){WARDEN_STOPPED, 0} : report;
}

int runner_await_ready(struct runner_process *runner, const struct host *host, int64_t patience,
                       struct warden_report *report, struct error *error) {
    int64_t deadline = now_ns() + patience;
    do {
        if (!events_continue(error))
            return -1;
        *report = runner_look(runner, host);
    } while (report->news == WARDEN_SILENT && now_ns() < deadline);
    return 0;
}

int runner_give(struct runner_process *runner, int arena_fd, int library_fd, struct error *error) {
    int fds[] = {arena_fd, library_fd};
    _Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof fds)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = room,
                             .msg_controllen = sizeof room};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){CMSG_LEN(sizeof fds), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), fds, sizeof fds);
    // A runner that has died is explained when its answer is awaited.
    int status = sendmsg(runner->socket, &message, MSG_NOSIGNAL) < 0 && errno != EPIPE && errno != ECONNRESET
                     ? FAIL(error, "cannot give the runner its memory: %s", strerror(errno))
                     : 0;
    close_scoped(&runner->socket);
    return status;
}

void runner_stop(struct runner_process *runner) {
    sandbox_stop(&runner->sandbox);
    if (runner->control.base) {
        cpu_kind.unshare(&runner->control);
        close_scoped(&runner->socket);
    }
    runner->control.base = NULL;
    runner->ready = false;
}

void runner_free(struct runner_process *runner) {
    runner_stop(runner);
    sandbox_free(&runner->sandbox);
}
