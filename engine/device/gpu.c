#include "engine/device/gpu.h"

#include "engine/device/cuda_driver.h"

#include <fcntl.h>
#include <unistd.h>

static int opened; // the ordinal
static void *event;

int gpu_check(const char *fault, struct error *error) {
    return fault ? FAIL(error, "%s; %s", fault, gpu.vendor->remedy()) : 0;
}

int gpu_list(const struct device_kind *kind, const struct gpu_vendor *vendor,
             const char *(*describe)(struct device *device), struct device devices[MAX_DEVICES],
             struct error *error) {
    int count = 0;
    const char *fault = vendor->load();
    fault = fault ? fault : GPU(count, &count);
    if (!fault && !count)
        fault = gpu_explain(gpu.count_symbol, GPU_NO_DEVICE);
    count = count < MAX_DEVICES ? count : MAX_DEVICES;
    for (int i = 0; !fault && i < count; i++) {
        struct device *device = &devices[i];
        *device = (struct device){.kind = kind, .ordinal = i, .visible = count};
        fault = GPU(name, device->name, sizeof device->name, i);
        fault = fault ? fault : GPU(total_memory, &device->memory_bytes, i);
        fault = fault ? fault : describe(device);
    }
    if (gpu_check(fault, error))
        return gpu.status == GPU_NO_DEVICE || gpu.status == CUDA_STUB_LIBRARY ? 0 : -1;
    return count;
}

void gpu_set_cache(struct device *device, size_t bytes) {
    device->cache_bytes = bytes;
    device->sweep_bytes = round_up(bytes * 5 / 2, 2 * MIB);
}

void gpu_furnish(struct sandbox_plan *plan) {
    device_show_matches(plan, sandbox_show, "/sys", "{bus,class,devices,module}");
}

void gpu_furnish_native(struct sandbox_plan *plan) {
    device_show_libraries(plan, (const char *[]){"libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0",
                                                 "libstdc++.so.6", "libgcc_s.so.1", NULL});
}

int gpu_open(const struct device *device, struct error *error) {
    opened = device->ordinal;
    const char *fault = gpu.vendor->enter(opened);
    return gpu_check(fault ? fault : GPU(create_event, &event, GPU_UNTIMED_EVENT), error);
}

int gpu_attribute(int attribute) {
    int value;
    return gpu.attribute(&value, attribute, opened) ? 0 : value;
}

void *gpu_allocate(size_t bytes, struct error *error) {
    void *memory = NULL;
    if (!gpu_check(GPU(allocate, &memory, bytes), error))
        return memory;
    error_format(error, "cannot allocate %zu MiB on the GPU: %s", bytes / MIB, error->text);
    return NULL;
}

void gpu_release(void *memory) {
    gpu.release(memory);
}

int gpu_share(size_t bytes, struct shared_memory *memory, struct error *error) {
    struct gpu_allocation kind = {
        .type = GPU_PINNED, .handle_types = GPU_HANDLE_FD, .location_type = GPU_ON_DEVICE, .ordinal = opened};
    struct shared_memory made = {0};
    size_t granule = 1;
    uint64_t handle = 0;
    const char *fault = GPU(granularity, &granule, &kind, 0);
    made.bytes = round_up(bytes, granule);
    fault = fault ? fault : GPU(create_handle, &handle, made.bytes, &kind, 0);
    if (!fault && (fault = GPU(export_handle, &made.fd, handle, GPU_HANDLE_FD, 0)))
        gpu.release_handle(handle);
    fault = fault ? fault : gpu_map(handle, made.bytes, opened, (void **)&made.base);
    if (gpu_check(fault, error))
        return FAIL(error, "cannot share %zu MiB on the GPU: %s", bytes / MIB, error->text);
    fcntl(made.fd, F_SETFD, FD_CLOEXEC);
    *memory = made;
    return 0;
}

void gpu_unshare(struct shared_memory *memory) {
    gpu.unmap(memory->base, memory->bytes);
    gpu.unreserve(memory->base, memory->bytes);
    close(memory->fd);
}

int gpu_transfer(void *to, const void *from, size_t bytes, struct error *error) {
    return gpu_check(gpu.vendor->copy(to, from, bytes), error);
}

int gpu_wait(struct error *error) {
    return gpu_check(gpu_explain("the judge's own work on the GPU failed", gpu.synchronize()), error);
}

int gpu_mark(struct error *error) {
    return gpu_check(GPU(record_event, event, NULL), error);
}

int gpu_await_mark(struct error *error) {
    return gpu_check(GPU(await_event, event), error);
}

size_t gpu_free_bytes(void) {
    size_t available, total;
    return gpu.free_memory(&available, &total) ? SIZE_MAX : available;
}
