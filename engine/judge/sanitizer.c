#include "engine/judge/sanitizer.h"

#include <string.h>

#define MARK "========= "
enum { MOST_LINES = 6 };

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

void sanitizer_locate_fault(struct attempt *attempt) {
    const struct build *build = &attempt->build;
    struct failure *failure = &attempt->findings.failure;
    if (failure->cause != CAUSE_DEVICE_FAULT || !failure_is_submissions(failure) ||
        build->language->only_on != &cuda_kind || !attempt->findings.shape)
        return;
    if (!build->target->toolchain.sanitizer) {
        text_puts(&failure->detail,
                  "With compute-sanitizer in the CUDA toolkit, the faulting line would be here.\n");
        return;
    }
    struct attempt again;
    size_t before = failure->detail.size;
    if (!attempt_plan(&again, attempt->rig.hardware, attempt->plan.job, build->files, PURPOSE_SANITIZER)) {
        again.plan.shapes[0] = *attempt->findings.shape;
        again.plan.shape_count = again.plan.scored_count = 1;
        attempt_run_aside(&again, attempt);
    }
    quote_report(text_string(&again.findings.printed.output), &failure->detail);
    if (failure->detail.size == before)
        text_puts(&failure->detail, "compute-sanitizer did not find the fault.\n");
    attempt_free(&again);
}
