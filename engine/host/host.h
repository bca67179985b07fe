// The judge's device, with all that it takes to build for it and to work on it.
#pragma once

#include "engine/base/sha256.h"
#include "engine/device/peaks.h"

struct host {
    struct settings settings;
    struct device devices[MAX_DEVICES]; // a job runs on the first
    int device_count;
    const struct device *device;
    const struct device_kind *kind;
    struct toolchain toolchain;
    char identity[SHA256_HEX]; // changes with the device's model and with the compilers
    int lock;
    bool occupied;
    bool crowded;              // a GPU's judge and runner may have to share a core
    bool lock_lent;            // the process that started this one holds the lock
    size_t foreign_bytes;      // of a GPU's memory, that others held when this job took it
    struct kit_operations kit; // empty until host_occupy
    struct peaks peaks;        // no source until they are known
    void *sweep_buffer;
};

// Finds the device and its toolchain, and its peaks if that needs no measuring. Call host_close either way.
int host_open(struct host *host, const cJSON *job, struct error *error);
// Bracket a build. A build on the CPU device waits for timing to end, since it would share its cores.
int host_begin_build(struct host *host, struct error *error);
void host_end_build(struct host *host);
// Takes the device until host_close, loads the kit's operations from their built library and settles the
// peaks.
int host_occupy(struct host *host, int operations_fd, struct error *error);
// A job may take a GPU that nobody waits for while it is still building, to start up meanwhile. It must then
// vacate the GPU, with its own work there ended, as soon as another wants it. host_occupy follows a true.
bool host_try_lock(struct host *host);
void host_vacate(struct host *host);
// Waits for the judge's queued work, and reports any fault in it.
int host_wait(const struct host *host, struct error *error);
// Fails if another process keeps an occupied GPU busy.
int host_check_idle(const struct host *host, struct error *error);
void host_close(struct host *host);

// Looks up a symbol in a built library. The library stays loaded.
void *host_symbol(int library_fd, const char *name, struct error *error);
// A file in the cache, named by a hash of the host's identity and `key`. Its directory is made if need be.
char *host_cache_path(const struct host *host, const char *key, const char *suffix);
