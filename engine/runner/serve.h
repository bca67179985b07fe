// What the native runner, the Python one and the player share: taking the judge's orders and answering them.
#pragma once

#include "engine/runner/backend.h"

#include <stdbool.h>

// For what the Python shim calls, through ctypes. Nothing else may show, or it would displace other
// libraries'.
#define RUNNER_EXPORT __attribute__((visibility("default")))

// A runner that can record tapes: see engine/recorder/recorder.h.
struct recorder {
    void (*listen)(void);
    void (*begin)(bool survey);
    void (*end)(void);
    void (*leave)(void);
};

extern struct runner {
    const struct backend *backend;
    const struct recorder *recorder; // NULL in the player
    struct control *control;
    char *arena;
    void *stream;
    uint64_t turn;
} runner;

bool runner_open(const char *kind, const struct recorder *recorder);
char *runner_map_tape(void);                     // the TAPE_MOST_BYTES that follow the control page, or NULL
RUNNER_EXPORT const char *runner_restrict(void); // its system calls, as ORDER_START does
// Returns the next order that concerns the submission. ORDER_START has by then mapped the arena. A call that
// is recorded comes as ORDER_SOLVE.
RUNNER_EXPORT enum order runner_await(void);
// Field `index` of struct problem, with an offset made into an address.
RUNNER_EXPORT int64_t runner_field(int index);
RUNNER_EXPORT void runner_fail(enum confession failure, const char *message, const char *detail);
RUNNER_EXPORT void runner_add_launch(const struct control_launch *launch); // to the profile
RUNNER_EXPORT void runner_note_profile(const char *note);                  // what it lacks, and why
void runner_settle(void); // waits until the device is idle, and reports any fault there
// The same, and then it answers.
RUNNER_EXPORT void runner_answer(void);
