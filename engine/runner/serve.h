// What the native runner and the Python one share: taking the judge's orders and answering them.
#pragma once

#include "engine/runner/backend.h"

#include <stdbool.h>

// For what the Python shim calls, through ctypes. Nothing else may show, or it would displace other
// libraries'.
#define RUNNER_EXPORT __attribute__((visibility("default")))

extern struct runner {
    const struct backend *backend;
    struct control *control;
    char *arena;
    void *stream;
    uint64_t turn;
} runner;

RUNNER_EXPORT bool runner_open(const char *kind);
RUNNER_EXPORT const char *runner_restrict(void); // its system calls, as ORDER_START does
// Returns the next order that concerns the submission. ORDER_START has by then mapped the arena.
RUNNER_EXPORT enum order runner_await(void);
// Field `index` of struct problem, with an offset made into an address.
RUNNER_EXPORT int64_t runner_field(int index);
RUNNER_EXPORT void runner_fail(enum confession failure, const char *message, const char *detail);
RUNNER_EXPORT void runner_add_launch(const struct control_launch *launch); // to the profile
RUNNER_EXPORT void runner_note_profile(const char *note);                  // what it lacks, and why
void runner_settle(void); // waits until the device is idle, and reports any fault there
// The same, and then it answers.
RUNNER_EXPORT void runner_answer(void);
