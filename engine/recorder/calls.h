// Says what each call of CUDA's driver means for a tape. The runtime, cuBLAS, cuDNN and Triton all end in
// these calls, so none of them needs a rule of its own.
#pragma once

#include "engine/device/tape_driver.h"

// The arguments of the calls, as CUPTI passes them. A call that takes no stream has only the fields before
// `stream`. tests/gpu/driver-abi.cu holds these to CUPTI's header.
struct launch_call {
    void *function;
    unsigned grid[3], block[3], shared_bytes;
    void *stream, **parameters, **extra; // A cooperative launch has no `extra`.
};

struct configured_launch_call {
    const struct cuda_launch_config *config;
    void *function, **parameters, **extra;
};

struct copy_call {
    uint64_t target, source;
    size_t bytes;
    void *stream;
};

struct fill_call {
    uint64_t target;
    union {
        uint8_t byte;
        uint16_t half;
        uint32_t word;
    };
    size_t count;
    void *stream;
};

struct allocation_call {
    uint64_t *address;
    size_t bytes;
};

// Whether the call must be heard even while nothing is being recorded, since it makes or changes what a later
// call may launch.
bool calls_is_always_heard(const char *name);
void calls_take_start(const char *name);
void calls_take_success(const char *name, const void *arguments, bool recording);
