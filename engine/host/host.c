#include "engine/host/host.h"

#include "engine/base/file.h"
#include "engine/base/paths.h"
#include "engine/base/process.h"
#include "engine/device/cores.h"
#include "engine/device/lock.h"
#include "engine/host/events.h"
#include "engine/host/phases.h"
#include "engine/job/job.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { PEAK_TRIES = 7, IDLE_BATCH = 20, IDLE_BATCHES = 10, IDLE_NS = 1000000 };

static void add_program_identity(const char *path, struct text *out) {
    struct stat status = {0};
    stat(path, &status);
    text_printf(out, "%s %lld %lld\n", path, (long long)status.st_size, (long long)status.st_mtime);
}

static void set_identity(struct host *host) {
    SCOPED_TEXT text = {0};
    text_printf(&text, "%s\n%s\n", host->device->name, host->device->arch);
    words_join(&host->toolchain.compile, " ", &text);
    words_join(&host->toolchain.link, " ", &text);
    words_join(&host->toolchain.trusted_flags, " ", &text);
    add_program_identity(host->toolchain.compile.items[0], &text);
    for (size_t i = 0; i < host->toolchain.programs.count; i++)
        add_program_identity(host->toolchain.programs.items[i], &text);
    sha256_hex(text.data, text.size, host->identity);
}

char *host_cache_path(const struct host *host, const char *key, const char *suffix) {
    SCOPED_FREE char *directory = paths_cache();
    SCOPED_TEXT named = {0};
    char hash[SHA256_HEX];
    text_printf(&named, "%s%s", host->identity, key);
    sha256_hex(named.data, named.size, hash);
    directory_make(directory); // without a cache, all is made again for each job
    return format("%s/%.32s%s", directory, hash, suffix);
}

static int look_up_peaks(struct host *host, struct error *error) {
    if (host->settings.peaks[0])
        return peaks_parse(host->settings.peaks, &host->peaks, error);
    if (peaks_from_table(host->device, &host->peaks))
        return 0;
    SCOPED_FREE char *path = host_cache_path(host, "peaks", ".peaks.json");
    SCOPED_JSON cJSON *stored = json_load(path);
    if (!peaks_from_json(stored, &host->peaks))
        host->peaks.source = NULL;
    return 0;
}

// Times rank only against their like, and scores only under the same peaks.
static int match(struct host *host, const cJSON *like, struct error *error) {
    SCOPED_TEXT name = {0};
    text_add_clean(&name, host->device->name, strlen(host->device->name));
    if (!same(name.data, json_string(like, "name")))
        return FAIL(error, "the launcher gave a '%s', but the mount serves '%s': have it ask for one model",
                    name.data, json_string(like, "name"));
    if ((!host->peaks.source || same(host->peaks.source, "measured")) &&
        !peaks_from_json(json_get(like, "peaks"), &host->peaks))
        host->peaks.source = NULL;
    return 0;
}

int host_open(struct host *host, const cJSON *job, struct error *error) {
    *host = (struct host){.lock = -1};
    settings_from_json(&host->settings, json_get(job, "settings"));
    if (json_number(job, "format") != JOB_FORMAT)
        return FAIL(error, "the judge is of another release than its caller: install the same on every host");
    host->device_count = !host->settings.target[0]
                             ? device_select(host->settings.device, host->devices, error)
                         : device_for_target(host->settings.target, host->devices, error) ? -1
                                                                                          : 1;
    if (host->device_count < 0)
        return -1;
    host->device = &host->devices[0];
    host->kind = host->device->kind;
    host->crowded = cores_are_too_few(host->device->visible);
    if (host->kind->toolchain(host->device, &host->toolchain, error) ||
        (!host->device->absent && (host->lock = lock_open(host->device, error)) < 0))
        return -1;
    set_identity(host);
    if (look_up_peaks(host, error))
        return -1;
    return json_get(job, "like") ? match(host, json_get(job, "like"), error) : 0;
}

static int take_lock(struct host *host, bool exclusive, struct error *error) {
    enum phase outer = phases_enter(PHASE_WAIT);
    for (bool told = false; !lock_take(host->lock, exclusive); told = true) {
        if (!events_continue(error))
            return -1;
        if (!told) {
            events_status("queued 1");
            events_log("waiting for another job to leave the device\n");
        }
    }
    phases_enter(outer);
    return 0;
}

int host_begin_build(struct host *host, struct error *error) {
    if (!host->kind->gpu && !host->occupied && take_lock(host, false, error))
        return -1;
    events_status("building");
    phases_enter(PHASE_BUILD);
    process_set_slice(10 * MILLISECOND); // so that compilers do not hold up the mount and its readers
    return 0;
}

void host_end_build(struct host *host) {
    process_set_slice(0);
    phases_enter(PHASE_START);
    if (!host->occupied)
        lock_release(host->lock);
}

// The loader knows a library by its path, so the descriptor in that path must never be reused.
void *host_symbol(int library_fd, const char *name, struct error *error) {
    SCOPED_FREE char *path = format("/proc/self/fd/%d", fcntl(library_fd, F_DUPFD_CLOEXEC, 0));
    void *library = dlopen(path, RTLD_NOW), *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol)
        error_format(error, "cannot load the judge's own device code: %s", dlerror());
    return symbol;
}

int host_wait(const struct host *host, struct error *error) {
    if (host->kind->wait(error))
        return -1;
    const char *fault = host->kit.fault();
    return fault ? FAIL(error, "the judge's own work on the device failed: %s", fault) : 0;
}

// On an idle GPU a tiny kernel is back in tens of microseconds. Beside another context that has work, it
// waits out that one's time slice. A busy host or a context that is ending can delay it too, but not for
// long.
int host_check_idle(const struct host *host, struct error *error) {
    for (int i = 0, prompt = 0; host->kind->gpu && prompt <= IDLE_BATCH / 2; i++) {
        if (i == IDLE_BATCH * IDLE_BATCHES)
            return FAIL(
                error,
                "another process is keeping the GPU busy: stop it, or choose another GPU with --device");
        int64_t start = now_ns();
        host->kit.fill(host->sweep_buffer, 1, 1);
        if (host_wait(host, error))
            return -1;
        prompt = (i % IDLE_BATCH ? prompt : 0) + (now_ns() - start < IDLE_NS);
    }
    return 0;
}

// Each peak is the best of a few tries, since other load only ever lowers it.
static int measure_rates(struct host *host, char *buffer, size_t half, struct error *error) {
    static const int measured[] = {PEAK_BANDWIDTH, PRECISION_FP32, PRECISION_BF16};
    double *best = host->peaks.values;
    for (size_t i = 0; i < PEAK_TRIES * COUNT(measured); i++) {
        int peak = measured[i % COUNT(measured)];
        int64_t start = now_ns();
        double work = 2.0 * (double)half;
        if (peak == PEAK_BANDWIDTH)
            host->kit.copy(buffer + half, buffer, half);
        else
            work = host->kit.burn(peak == PRECISION_FP32 ? KIT_F32 : KIT_BF16, buffer) / 1e3;
        if (host_wait(host, error))
            return -1;
        best[peak] = fmax(best[peak], work / (double)(now_ns() - start));
    }
    // Tensor cores double their rate with each halving of the width. A CPU has one rate.
    if (!host->kind->gpu)
        best[PRECISION_FP32] = best[PRECISION_BF16] = fmax(best[PRECISION_FP32], best[PRECISION_BF16]);
    best[PRECISION_TF32] = fmax(best[PRECISION_FP32], best[PRECISION_BF16] / 2);
    best[PRECISION_FP8] = best[PRECISION_BF16] * (host->kind->gpu ? 2 : 1);
    return 0;
}

static int measure_peaks(struct host *host, struct error *error) {
    size_t bytes = host->kind->gpu ? 8 * KIT_BURN_BYTES : KIT_BURN_BYTES;
    char *buffer = host->kind->allocate(bytes, error);
    if (!buffer)
        return -1;
    host->peaks = (struct peaks){.source = "measured"};
    host->kit.fill(buffer, bytes, 0x3c5a);
    int status = host_wait(host, error) || measure_rates(host, buffer, bytes / 2, error) ? -1 : 0;
    host->kind->release(buffer);
    SCOPED_FREE char *path = host_cache_path(host, "peaks", ".peaks.json");
    SCOPED_JSON cJSON *json = peaks_to_json(&host->peaks);
    if (!status)
        json_save(path, json);
    return status;
}

static int open_device(struct host *host, int operations_fd, struct error *error) {
    if (host->kind->open(host->device, error))
        return -1;
    void (*describe)(struct kit_operations *) =
        (void (*)(struct kit_operations *))host_symbol(operations_fd, "kit_describe", error);
    if (!describe || !(host->sweep_buffer = host->kind->allocate(host->device->sweep_bytes, error)))
        return -1;
    describe(&host->kit);
    host->kit.fill(host->sweep_buffer, host->device->sweep_bytes, 1);
    return 0;
}

bool host_try_lock(struct host *host) {
    return host->peaks.source && !lock_is_wanted(host->lock) && lock_try(host->lock, true);
}

void host_vacate(struct host *host) {
    host->occupied = false;
    lock_release(host->lock);
}

int host_occupy(struct host *host, int operations_fd, struct error *error) {
    if (host->occupied)
        return 0;
    if ((!host->lock_lent && take_lock(host, true, error)) ||
        (!host->sweep_buffer && open_device(host, operations_fd, error)))
        return -1;
    size_t available = host->kind->gpu ? host->kind->free_bytes() : SIZE_MAX;
    host->foreign_bytes = available < host->device->memory_bytes ? host->device->memory_bytes - available : 0;
    host->occupied = true;
    // Another job may have measured the peaks while this one waited for the device.
    if (!host->peaks.source && look_up_peaks(host, error))
        return -1;
    return host->peaks.source ? 0 : measure_peaks(host, error);
}

void host_close(struct host *host) {
    if (host->sweep_buffer)
        host->kind->release(host->sweep_buffer);
    toolchain_free(&host->toolchain);
    settings_free(&host->settings);
    if (!host->occupied) // else the lock lasts until the process, and so its hold on the device, is gone
        close_scoped(&host->lock);
}
