// The judge's own use of its device: a context, the kit's operations and the peaks. One serves all the
// attempts of a job. Nothing here may run unless the judge holds the device's lock exclusively.
#pragma once

#include "engine/device/peaks.h"
#include "engine/device/target.h"

struct hardware {
    struct target *target;
    const struct device *device;
    const struct device_kind *kind;
    struct peaks peaks;        // no source until they are known
    struct kit_operations kit; // empty until hardware_occupy
    void *sweep_buffer;
    size_t foreign_bytes; // of a GPU's memory, that others held when this job took it
    bool has_neighbours;  // other jobs' rehearsals are frozen on the GPU
};

// Looks up the peaks, if that needs no measuring. `like` is as in a job, or NULL.
int hardware_open(struct hardware *hardware, struct target *target, const cJSON *like, struct error *error);
// Takes the lock, loads the kit's operations from their built library and settles the peaks.
int hardware_occupy(struct hardware *hardware, int operations_fd, struct error *error);
// Waits for the judge's queued work, and reports any fault in it.
int hardware_wait(const struct hardware *hardware, struct error *error);
// Fails if another process keeps a GPU busy.
int hardware_check_idle(struct hardware *hardware, struct error *error);
// Ends the neighbours' rehearsals. Their jobs start them again later.
int hardware_clear_neighbours(struct hardware *hardware, struct error *error);
// Freezing a process does not stop what it has queued on the GPU. So before each round at a timed shape, this
// clears the neighbours if the device is not idle.
int hardware_require_quiet(struct hardware *hardware, struct error *error);
size_t hardware_used_bytes(const struct hardware *hardware); // of a GPU's memory, by all processes
// Work of the judge's own whose time moves only if the host does: a tiny kernel, and a sweep of the cache.
struct controls {
    double launch_ns, sweep_ns;
};
int hardware_time_controls(const struct hardware *hardware, struct controls *controls, struct error *error);
void hardware_close(struct hardware *hardware);

// Looks up a symbol in a built library. The library stays loaded.
void *hardware_symbol(int library_fd, const char *name, struct error *error);
