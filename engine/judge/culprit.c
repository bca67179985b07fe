#include "engine/judge/culprit.h"

#include <math.h>
#include <string.h>

#define MARK "========= "
enum { MOST_LINES = 6, PATIENCE_S = 20 };

// A report says what happened, and its next line is "at kernel(float*)+0x70 in /tmp/k.cu:12".
static void quote_report(const char *output, struct text *out) {
    SCOPED_FREE char *copy = format("%s", output);
    char *rest = copy;
    const char *before = "";
    int quoted = 0;
    for (const char *line; quoted < MOST_LINES && (line = strsep(&rest, "\n"));) {
        if (!starts_with(line, MARK))
            continue;
        line += strlen(MARK) + strspn(line + strlen(MARK), " ");
        if (quoted && (!line[0] || starts_with(line, "Saved host backtrace")))
            return;
        if (!quoted && starts_with(line, "at ")) {
            text_puts(out, "compute-sanitizer found the fault:\n");
            text_add_quoted(out, "sanitizer| ", before, strnlen(before, 400));
            quoted++;
        }
        if (quoted && quoted++)
            text_add_quoted(out, "sanitizer| ", line, strnlen(line, 400));
        before = line;
    }
}

static cJSON *job_at_shape(const struct trial *trial, const cJSON *job) {
    cJSON *again = cJSON_Duplicate(job, true), *cases = cJSON_CreateArray();
    cJSON_AddItemToArray(cases, shape_to_json(&trial->problem, trial->shape));
    json_set(again, "cases", cases);
    json_set(again, "cases_only", cJSON_CreateTrue());
    json_set_string(again, "mode", mode_names[MODE_TEST]);
    return again;
}

void culprit_find(struct trial *trial, const cJSON *job) {
    struct host *host = trial->host;
    if (trial->verdict != VERDICT_CRASH || trial->python || host->kind != &cuda_kind || !trial->shape ||
        !strstr(trial->reason.text, "a fault on the device"))
        return;
    if (!host->toolchain.sanitizer) {
        text_puts(&trial->detail,
                  "With compute-sanitizer in the CUDA toolkit, the faulting line would be here.\n");
        return;
    }
    SCOPED_JSON cJSON *narrowed = job_at_shape(trial, job);
    struct settings given = host->settings;
    struct trial again;
    size_t before = trial->detail.size;
    host->settings.limits[LIMIT_TOTAL] = fmin(given.limits[LIMIT_TOTAL], PATIENCE_S);
    trial_run_aside(&again, trial, narrowed, trial->files, TRIAL_SANITIZED);
    host->settings = given;
    quote_report(text_string(&again.runner.sandbox.output), &trial->detail);
    if (trial->detail.size == before)
        text_puts(&trial->detail, "compute-sanitizer did not find the fault.\n");
    trial_free(&again);
}
