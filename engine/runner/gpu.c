#include "engine/runner/backend.h"

#include "engine/device/gpu_driver.h"

#include <dlfcn.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum { NAP_US = 500, SHORT_NAP_US = 100 };

static void *spin_kernel, *own_stream;
static int ticks_per_ms;
// The runtime that the submission uses is where a failed launch is recorded.
static int (*take_launch_error)(void);
static const char *(*launch_error_text)(int), *(*launch_error_name)(int);

static const char *start(const struct gpu_vendor *vendor, int arena_fd, size_t bytes, char **arena,
                         void **stream) {
    const void *image;
    void *module;
    const char *fault = vendor->load();
    fault = fault ? fault : vendor->enter(0);
    fault = fault ? fault : vendor->import(arena_fd, bytes, (void **)arena);
    fault = fault ? fault : GPU(create_stream, &own_stream, 0);
    fault = fault ? fault : vendor->make_spin(&image, &ticks_per_ms);
    fault = fault ? fault : GPU(load_module, &module, image);
    fault = fault ? fault : GPU(find_kernel, &spin_kernel, module, "spin");
    *stream = own_stream;
    return fault;
}

static const char *start_cuda(int arena_fd, size_t bytes, char **arena, void **stream) {
    return start(&cuda_vendor, arena_fd, bytes, arena, stream);
}

static const char *start_hip(int arena_fd, size_t bytes, char **arena, void **stream) {
    return start(&hip_vendor, arena_fd, bytes, arena, stream);
}

// It sleeps while it may be waiting for a build or for the device, and spins from the first round on.
static void await_order(struct control *control, uint64_t last) {
    if (!last) {
        CONTROL_WRITE(control->ready, 1);
        poll(&(struct pollfd){RUNNER_FD_ARENA, POLLIN, 0}, 1, -1);
    }
    while (CONTROL_READ(control->asked) == last)
        if (last <= 1 || control->naps)
            usleep(control->naps ? SHORT_NAP_US : NAP_US);
        else
            control_pause(control->crowded);
}

static const char *spin(int64_t nanoseconds) {
    int64_t ticks = nanoseconds * ticks_per_ms / 1000000;
    return GPU(launch, spin_kernel, 1, 1, 1, 1, 1, 1, 0, own_stream, (void *[]){&ticks}, NULL);
}

// HIP 6 forgets an error at the next call that succeeds, so it is taken before the wait.
static const char *settle(enum confession *kind) {
    static char message[256];
    int launch = take_launch_error ? take_launch_error() : 0, status = gpu.synchronize();
    if (status || launch == GPU_NO_MEMORY)
        *kind = status ? FAILURE_DEVICE : FAILURE_MEMORY;
    if (status || !launch)
        return gpu_explain("a fault on the device", status);
    snprintf(message, sizeof message, "a launch or another %s call failed: %s (%s)",
             gpu.vendor == &hip_vendor ? "HIP" : "CUDA", launch_error_text(launch),
             launch_error_name(launch));
    return message;
}

static bool find_in_runtime(void *submission, const char *name, void *function_pointer) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%s%s", gpu.vendor->prefix, name);
    return gpu_find(submission, symbol, function_pointer);
}

static void adopt(void *submission) {
    if (find_in_runtime(submission, "GetErrorString", &launch_error_text) &&
        find_in_runtime(submission, "GetErrorName", &launch_error_name))
        find_in_runtime(submission, "GetLastError", &take_launch_error);
}

const struct backend cuda_backend = {"cuda", start_cuda, await_order, spin, adopt, settle};
const struct backend hip_backend = {"hip", start_hip, await_order, spin, adopt, settle};
