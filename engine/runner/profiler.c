#include "engine/runner/profiler.h"

#include "engine/device/gpu_driver.h"
#include "engine/runner/cupti.h"
#include "engine/runner/demangle.h"
#include "engine/runner/serve.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum { BUFFER_BYTES = 1 << 20 };

static struct { CUPTI_FUNCTIONS(GPU_DECLARE_OWN) } cupti;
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

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = calloc(1, BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    (void)context, (void)stream, (void)size;
    for (struct cupti_record *record = NULL; !cupti.cuptiActivityGetNextRecord(buffer, used, &record);)
        if (record->kind == CUPTI_KERNEL || record->kind == CUPTI_COPY || record->kind == CUPTI_FILL)
            take_record(record);
    free(buffer);
}

static const char *start_tracing(void) {
    static char message[64];
    const char *path = getenv(RUNNER_CUPTI_VARIABLE);
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    bool whole = library;
    if (runner.backend != &cuda_backend)
        return "launches are traced only on NVIDIA GPUs";
#define BIND(function, ...) whole = whole && gpu_find(library, #function, &cupti.function);
    CUPTI_FUNCTIONS(BIND)
    if (!whole)
        return path ? "the toolkit's CUPTI does not load" : "the CUDA toolkit here has no CUPTI";
    int status = cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    status = status ? status : cupti.cuptiActivityEnable(CUPTI_KERNEL);
    status = status ? status : cupti.cuptiActivityEnable(CUPTI_COPY);
    status = status ? status : cupti.cuptiActivityEnable(CUPTI_FILL);
    snprintf(message, sizeof message, "CUPTI failed with status %d", status);
    return status ? message : NULL;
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
        cupti.cuptiActivityFlushAll(CUPTI_FORCED);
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
        cupti.cuptiActivityFlushAll(CUPTI_FORCED);
}
