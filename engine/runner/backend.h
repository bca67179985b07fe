// What the runner does differently on each kind of device. A function that can fail returns why, or NULL.
#pragma once

#include "engine/runner/control.h"

#include <stddef.h>

struct backend {
    const char *kind;
    // `*arena` comes as the address at which it is wanted, or as NULL.
    const char *(*start)(int arena_fd, size_t bytes, char **arena, void **stream);
    void (*await_order)(struct control *control, uint64_t last);
    const char *(*spin)(int64_t nanoseconds); // starts that much device work
    void (*adopt)(void *submission);
    // Waits until the whole device is idle. It sets `kind` only for a failure that has one of its own.
    const char *(*settle)(enum confession *kind);
};

extern const struct backend cpu_backend, cuda_backend, hip_backend;
