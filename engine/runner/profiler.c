#include "engine/runner/profiler.h"

#include "engine/runner/demangle.h"
#include "engine/runner/serve.h"
#include "engine/runner/tracer.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static bool tracing;
static int64_t wall_ns, cpu_ns, page_faults;

// The demangler is not safe against a hostile name, so it runs here and not in the judge.
static void name_launch(struct control_launch *launch, const char *symbol) {
    char *name = demangle(symbol);
    snprintf(launch->symbol, sizeof launch->symbol, "%s", symbol);
    snprintf(launch->name, sizeof launch->name, "%s", name ? name : symbol);
    free(name);
}

static void take_record(const struct cupti_record *record) {
    struct control_launch launch = {.start = (int64_t)record->start, .end = (int64_t)record->end};
    if (record->kind == CUPTI_KERNEL) {
        for (int axis = 0; axis < 3; axis++) {
            launch.grid[axis] = record->grid[axis];
            launch.block[axis] = record->block[axis];
        }
        launch.registers = record->registers;
        launch.shared_bytes = (int64_t)record->static_shared + record->dynamic_shared;
        launch.spill_bytes = -1;
    }
    name_launch(&launch, record->kind == CUPTI_COPY   ? "(copy)"
                         : record->kind == CUPTI_FILL ? "(fill)"
                         : record->name               ? record->name
                                                      : "(no name)");
    runner_add_launch(&launch);
}

static const char *start_tracing(void) {
    return runner.backend == &cuda_backend ? tracer_start(take_record)
                                           : "launches are traced only on NVIDIA GPUs";
}

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int64_t count_page_faults(void) {
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) ? 0 : usage.ru_minflt + usage.ru_majflt;
}

void profiler_begin(void) {
    const char *lack = tracing || runner.backend == &cpu_backend ? NULL : start_tracing();
    tracing = !lack && runner.backend != &cpu_backend;
    if (lack)
        runner_note_profile(lack);
    if (tracing) // what ran since the last watched call: prepare, and the judge's priming
        tracer_flush();
    runner.control->profile.count = 0;
    page_faults = count_page_faults();
    cpu_ns = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    wall_ns = read_clock(CLOCK_MONOTONIC);
}

void profiler_end(void) {
    struct control_profile *profile = &runner.control->profile;
    profile->wall_ns = read_clock(CLOCK_MONOTONIC) - wall_ns;
    profile->cpu_ns = read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
    profile->page_faults = count_page_faults() - page_faults;
    if (tracing)
        tracer_flush();
}
