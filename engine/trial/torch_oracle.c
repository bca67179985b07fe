#include "engine/trial/torch_oracle.h"

#include "engine/base/file.h"
#include "engine/host/events.h"
#include "engine/host/python.h"

#include <math.h>
#include <string.h>

#define PATIENCE (300 * SECOND)
#define NAP (MILLISECOND / 20)

static struct control *page_of(const struct trial *trial) {
    return (struct control *)trial->oracle.process.control.base;
}

int torch_oracle_spawn(struct trial *trial) {
    struct runner_process *process = &trial->oracle.process;
    if (!trial->problem.derived || process->sandbox.pid)
        return 0;
    SCOPED_JSON cJSON *found = trial->python ? NULL : python_find(trial->host, &trial->reason);
    if (!trial->python && !found)
        return FAIL(&trial->reason, "this problem's reference.py needs PyTorch: %s", trial->reason.text);
    runner_free(process);
    return runner_spawn(process, trial->host,
                        (struct runner_kind){.python = found ? found : trial->python, .oracle = true},
                        &trial->reason);
}

static int explain_end(struct trial *trial, struct warden_report report) {
    SCOPED_TEXT what = {0};
    if (report.news == WARDEN_SILENT)
        text_printf(&what, "did not finish within %d s", (int)(PATIENCE / SECOND));
    else
        sandbox_explain(report, &trial->host->settings, &what);
    sandbox_quote_output(&trial->oracle.process.sandbox, "the reference printed", "reference| ",
                         &trial->detail);
    return FAIL(&trial->reason, "the problem's reference.py %s", text_string(&what));
}

int torch_oracle_await_ready(struct trial *trial) {
    struct warden_report report;
    if (!trial->problem.derived)
        return 0;
    if (runner_await_ready(&trial->oracle.process, trial->host, PATIENCE, &report, &trial->reason))
        return -1;
    return report.news == WARDEN_STOPPED ? 0 : explain_end(trial, report);
}

static int give_order(struct trial *trial, enum order order) {
    struct control *page = page_of(trial);
    struct sandbox *sandbox = &trial->oracle.process.sandbox;
    struct warden_report report = {WARDEN_SILENT, 0};
    bool gpu = trial->host->kind->gpu;
    int64_t deadline = now_ns() + PATIENCE;
    page->order = order;
    CONTROL_WRITE(page->asked, ++trial->oracle.turn);
    if (!gpu)
        sandbox_request(sandbox, WARDEN_STEP);
    while (report.news == WARDEN_SILENT && now_ns() < deadline) {
        if (events_await(sandbox, gpu ? 0 : deadline, &report, &trial->reason))
            return -1;
        if (gpu && CONTROL_READ(page->answered) == trial->oracle.turn)
            report.news = WARDEN_STOPPED;
        else if (gpu)
            sleep_ns(NAP);
    }
    if (report.news != WARDEN_STOPPED)
        return explain_end(trial, report);
    return page->failure ? FAIL(&trial->reason, "the problem's own code failed: %s", page->message) : 0;
}

static cJSON *describe_memory(const struct trial *trial) {
    const struct arena *arena = &trial->arena;
    cJSON *offsets = cJSON_CreateObject();
    for (int i = 0; i < trial->problem.tensor_count; i++) {
        const struct slot *slot = &arena->slots[i];
        const char *parts[] = {slot->original, (char *)slot->expected.value, (char *)slot->expected.scale};
        const char *names[] = {"original", "value", "scale"};
        cJSON *row = cJSON_AddObjectToObject(offsets, trial->problem.tensors[i].name);
        for (size_t part = 0; part < COUNT(parts); part++)
            if (parts[part])
                json_set_number(row, names[part], (double)(parts[part] - arena->vault.base));
    }
    return offsets;
}

static void describe_job(const struct trial *trial, struct text *out) {
    SCOPED_JSON cJSON *job = cJSON_CreateObject();
    cJSON *shapes = cJSON_AddArrayToObject(job, "shapes");
    for (int i = 0; i < trial->shape_count; i++) {
        cJSON *shape = shape_to_json(&trial->problem, &trial->shapes[i]);
        json_set(shape, "derived", cJSON_Duplicate(trial->shapes[i].derived, true));
        cJSON_AddItemToArray(shapes, shape);
    }
    json_set(job, "problem", problem_public_json(&trial->problem));
    json_set(job, "offsets", describe_memory(trial));
    json_set_string(job, "source", trial->problem_code);
    json_print(job, false, out);
}

int torch_oracle_start(struct trial *trial) {
    SCOPED_TEXT job = {0};
    if (!trial->problem.derived)
        return 0;
    if (torch_oracle_spawn(trial) || torch_oracle_await_ready(trial))
        return -1;
    describe_job(trial, &job);
    SCOPED_FD int job_fd = file_in_memory(job.data, job.size);
    struct control *page = page_of(trial);
    page->arena_bytes = (int64_t)trial->arena.vault.bytes;
    page->naps = true;
    trial->oracle.turn = 0;
    return runner_give(&trial->oracle.process, trial->arena.vault.fd, job_fd, &trial->reason)
               ? -1
               : give_order(trial, ORDER_START);
}

int torch_oracle_ask(struct trial *trial, enum order order, struct recipe recipe) {
    struct control *page = page_of(trial);
    // The last field is an offset, so it reaches the oracle as the vault's address.
    int64_t fields[] = {trial->shape - trial->shapes, (int64_t)recipe.key, recipe.stress, recipe.planted, 0};
    memcpy(page->fields, fields, sizeof fields);
    page->dim_count = COUNT(fields) - 1;
    page->pointer_count = 1;
    if (host_wait(trial->host, &trial->reason) || give_order(trial, order))
        return -1;
    if (order != ORDER_REFERENCE)
        return 0;
    trial->oracle.vacuous = page->bounds.vacuous;
    trial->oracle.inexact |= page->bounds.inexact;
    if (!page->bounds.vacuous)
        trial->oracle.widening = fmax(trial->oracle.widening, page->bounds.widening);
    return 0;
}
