// What the parts of the stub NVIDIA driver share.
#pragma once

#include "engine/device/tape_driver.h"
#include "engine/recorder/calls.h"
#include "engine/runner/cupti.h"

enum { INVALID_VALUE = 1, NOT_FOUND = 500 };

// A stub kernel is a function for the host, which gets its parameters as one block. The first says for how
// long it runs by the device's clock, and the second is its own.
enum { FIRST_PARAMETER_BYTES = 8, PARAMETER_BYTES = 64 };
struct function {
    const char *name;
    void *module; // NULL for the runner's own `spin`, which has only the first parameter
    void (*run)(const void *parameters);
};

bool is_in_module(uint64_t address);

// These pass news to whoever has asked the stub CUPTI for it.
void tell_activity(struct cupti_record record);
void tell_listener(const char *name, const void *arguments);
void tell_module(const void *code, size_t size);
void stub_launch(const char *name, int start_us, int end_us, int blocks, int threads, int registers,
                 int shared);
