#include "engine/trial/link.h"

#include "engine/host/events.h"
#include "engine/host/phases.h"

#include <signal.h>
#include <string.h>

#define HOST_LIMIT_S 60 // for a runner with no submission in it
#define PYTHON_BUILDS 5 // how many limits of a build a Python kernel gets over the whole job
#define LOOK_INTERVAL (10 * MILLISECOND)
#define LONG_CALL (200 * MILLISECOND)
#define NAP (MILLISECOND / 10)

_Static_assert(MAX_DIMS + MAX_SLOTS + 1 <= CONTROL_MAX_FIELDS, "struct problem fits the control page");

struct control *link_page(const struct trial *trial) {
    return (struct control *)trial->runner.control.base;
}

int link_spawn(struct trial *trial) {
    if (trial->runner.sandbox.pid)
        return 0;
    runner_free(&trial->runner);
    const char *tool = trial->kind == TRIAL_SANITIZED ? trial->host->toolchain.sanitizer : NULL;
    return runner_spawn(&trial->runner, trial->host,
                        (struct runner_kind){.python = trial->python, .tool = tool}, &trial->reason);
}

int link_start(struct trial *trial) {
    if (link_spawn(trial))
        return -1;
    link_page(trial)->arena_bytes = (int64_t)trial->arena.shared.bytes;
    link_page(trial)->heap_offset = (int64_t)trial->arena.heap_offset;
    link_page(trial)->heap_bytes = (int64_t)trial->arena.heap_bytes;
    link_page(trial)->crowded = trial->host->crowded;
    trial->loaded = false;
    trial->turn = trial->host->kind->gpu; // a GPU's runner has its ORDER_START, which is zero, at once
    CONTROL_WRITE(link_page(trial)->asked, trial->turn);
    return runner_give(&trial->runner, trial->arena.shared.fd, trial->submission.library_fd, &trial->reason);
}

// "in solve at rows=2 cols=3"
static void describe_moment(const struct trial *trial, enum order order, struct text *out) {
    text_puts(out, order == ORDER_LOAD      ? "while it was being loaded"
                   : order == ORDER_PREPARE ? "in prepare at "
                   : order >= ORDER_SOLVE   ? "in solve at "
                                            : "between calls at ");
    if (order != ORDER_LOAD && trial->shape)
        shape_describe(&trial->problem, trial->shape, out);
}

static int fail_run(struct trial *trial, enum verdict verdict, enum order order, const char *what) {
    SCOPED_TEXT moment = {0};
    if (!trial->loaded) {
        const char *said = text_string(&trial->runner.sandbox.output);
        return FAIL(&trial->reason, "the runner failed before the kernel was loaded: %s%s%.200s", what,
                    said[0] ? ": " : "", said);
    }
    describe_moment(trial, order, &moment);
    return FAIL_PHASE(trial, verdict, "run", "%s, %s", what, moment.data);
}

static int explain_end(struct trial *trial, enum order order, struct warden_report report, double limit_s) {
    SCOPED_TEXT what = {0};
    if (report.news == WARDEN_LOST)
        return FAIL(&trial->reason, "the runner's sandbox was killed from outside");
    if (report.news == WARDEN_STRAYED && trial->loaded)
        return FAIL_CHECK(trial, CHECK_CLOCK,
                          "the kernel's process resumed itself between calls, where no clock runs");
    trial->killed = report.news == WARDEN_KILLED && report.value == SIGKILL;
    text_puts(&what, trial->loaded ? "the kernel " : "it ");
    if (report.news == WARDEN_SILENT)
        text_printf(&what, "did not finish within %g s", limit_s);
    else
        sandbox_explain(report, &trial->host->settings, &what);
    return fail_run(trial, report.news == WARDEN_SILENT ? VERDICT_TIMEOUT : VERDICT_CRASH, order, what.data);
}

// A GPU's runner answers through the page, and the judge spins on it: a sleep adds to the time. Only in a
// long call, or while Python compiles, is that too little to matter.
static int spin_for_answer(struct trial *trial, int64_t start, int64_t deadline,
                           struct warden_report *report) {
    for (int64_t next_look = start + LOOK_INTERVAL;; control_pause(trial->host->crowded)) {
        bool answered = CONTROL_READ(link_page(trial)->answered) == trial->turn;
        int64_t now = now_ns();
        if (answered) {
            *report = (struct warden_report){WARDEN_STOPPED, now - start};
            return 0;
        }
        if (now - start > LONG_CALL)
            sleep_ns(NAP);
        if (now < next_look)
            continue;
        next_look = now + LOOK_INTERVAL;
        if (events_await(&trial->runner.sandbox, now, report, &trial->reason))
            return -1;
        if (report->news != WARDEN_SILENT || now >= deadline)
            return 0;
    }
}

// The runner can only convict itself, so its word is taken.
static int explain_failure(struct trial *trial, enum order order) {
    const struct control *page = link_page(trial);
    int64_t failure = trial->loaded && trial->python ? page->failure : FAILURE_RUNNER;
    SCOPED_FREE char *message = format(failure == FAILURE_RUNNER ? "the runner says \"%.*s\"" : "%.*s",
                                       (int)sizeof page->message - 1, page->message);
    text_add_quoted(&trial->detail, "kernel| ", page->detail, strnlen(page->detail, sizeof page->detail));
    int status = fail_run(trial, VERDICT_CRASH, order, message);
    if (failure == FAILURE_BUILD)
        return FAIL_PHASE(trial, VERDICT_COMPILE_ERROR, "build", "%s", trial->reason.text);
    if (failure == FAILURE_RESULT)
        return FAIL_CHECK(trial, CHECK_DIFFERENTIAL, "%s", trial->reason.text);
    if (failure == FAILURE_LIBRARY)
        return FAIL_PHASE(trial, VERDICT_FLAGGED, checks[CHECK_LIBRARY].name, "%s", trial->reason.text);
    return status;
}

static int await_answer(struct trial *trial, enum order order, int64_t start, double limit_s,
                        double *elapsed) {
    struct warden_report report;
    int64_t deadline = start + (int64_t)(limit_s * SECOND);
    if (trial->host->kind->gpu ? spin_for_answer(trial, start, deadline, &report)
                               : events_await(&trial->runner.sandbox, deadline, &report, &trial->reason))
        return -1;
    if (report.news != WARDEN_STOPPED)
        return explain_end(trial, order, report, limit_s);
    if (link_page(trial)->failure)
        return explain_failure(trial, order);
    if (CONTROL_READ(link_page(trial)->answered) != trial->turn)
        return fail_run(trial, VERDICT_CRASH, order, "the kernel stopped its own process");
    *elapsed = (double)report.value;
    return 0;
}

int link_await_ready(struct trial *trial) {
    struct warden_report report;
    if (runner_await_ready(&trial->runner, trial->host, HOST_LIMIT_S * SECOND, &report, &trial->reason))
        return -1;
    return report.news == WARDEN_STOPPED ? 0 : explain_end(trial, ORDER_START, report, HOST_LIMIT_S);
}

int link_await_start(struct trial *trial) {
    double elapsed;
    if (trial->host->kind->gpu)
        return await_answer(trial, ORDER_START, now_ns(), HOST_LIMIT_S, &elapsed);
    return link_await_ready(trial) ? -1 : link_order(trial, ORDER_START, NULL);
}

static void describe_call(const struct trial *trial, bool weights_only) {
    const struct problem *problem = &trial->problem;
    int64_t *field = link_page(trial)->fields;
    link_page(trial)->dim_count = problem->dim_count;
    link_page(trial)->pointer_count = trial->arena.slot_count;
    for (int i = 0; i < problem->dim_count; i++)
        *field++ = trial->shape->dims[i];
    for (int i = 0; i < trial->arena.slot_count; i++) {
        bool withheld = weights_only && i < problem->tensor_count && problem->tensors[i].role != ROLE_WEIGHT;
        *field++ = withheld ? CONTROL_NULL : (int64_t)trial->arena.slots[i].offset;
    }
    *field = (int64_t)trial->arena.slots[problem->tensor_count].bytes;
    if (weights_only && trial->shape->derived) {
        SCOPED_TEXT call = {0};
        json_print(trial->shape->derived, false, &call);
        COPY_STRING(link_page(trial)->call, call.data);
    }
}

int link_order(struct trial *trial, enum order order, double *elapsed) {
    const double *limits = trial->host->settings.limits;
    double taken = 0;
    trial->loaded |= order == ORDER_LOAD;
    trial->warm &= order != ORDER_PREPARE;
    // Python compiles as it runs, on any call: an autotuner may be keyed by the data.
    double building_s = trial->python && order >= ORDER_LOAD ? limits[LIMIT_BUILD] : 0;
    double limit_s =
        !trial->loaded ? HOST_LIMIT_S : limits[trial->warm ? LIMIT_CALL : LIMIT_FIRST_CALL] + building_s;
    double total_s = limits[LIMIT_TOTAL] + (trial->python ? PYTHON_BUILDS * limits[LIMIT_BUILD] : 0);
    if (order >= ORDER_PREPARE)
        describe_call(trial, order == ORDER_PREPARE);
    link_page(trial)->order = order;

    bool compiles = trial->python && order >= ORDER_LOAD && (order == ORDER_LOAD || !trial->warm);
    enum phase outer = compiles ? phases_enter(PHASE_JIT) : PHASE_COUNT;
    int64_t start = now_ns();
    CONTROL_WRITE(link_page(trial)->asked, ++trial->turn);
    if (!trial->host->kind->gpu)
        sandbox_request(&trial->runner.sandbox, WARDEN_STEP);
    int status = await_answer(trial, order, start, limit_s, &taken);
    if (compiles)
        phases_enter(outer);
    if (status)
        return -1;

    trial->warm |= order == ORDER_SOLVE;
    trial->last_call_ns = order == ORDER_SOLVE ? (int64_t)taken : trial->last_call_ns;
    trial->spent_ns += trial->loaded ? (int64_t)taken : 0;
    if (elapsed)
        *elapsed = taken;
    if ((double)trial->spent_ns > total_s * SECOND)
        return FAIL_PHASE(trial, VERDICT_TIMEOUT, "run", "the kernel's calls took more than %g s in all",
                          total_s);
    return 0;
}

int link_inspect(struct trial *trial) {
    struct warden_report report;
    bool stepped = !trial->host->kind->gpu;
    if (stepped)
        sandbox_request(&trial->runner.sandbox, WARDEN_INSPECT);
    if (events_await(&trial->runner.sandbox, stepped ? now_ns() + HOST_LIMIT_S * SECOND : 0, &report,
                     &trial->reason))
        return -1;
    return report.news == (stepped ? WARDEN_STOPPED : WARDEN_SILENT)
               ? 0
               : explain_end(trial, ORDER_EMPTY, report, HOST_LIMIT_S);
}
