// Splits a Python process's time into compiling and running, each of which has its own limit. Which of the
// two it is doing is its own word. A liar gains only the other limit's time, and never a score.
#pragma once

#include "engine/base/base.h"
#include "engine/device/cores.h"

// How many times the limit of one build a job may compile for: in its rehearsal, and with the device held.
enum { BUILDS_PER_REHEARSAL = 15, BUILDS_PER_MEASUREMENT = 5 };

struct meter {
    int64_t read_at; // by now_ns
    double compiling_s, running_s;
};

// Counts the time since the last reading. Compiling counts only by the share of a core that it can have had.
static inline void meter_read(struct meter *meter, bool compiling) {
    int64_t now = now_ns();
    double passed_s = (double)(now - meter->read_at) / SECOND;
    meter->compiling_s += compiling ? cores_share() * passed_s : 0;
    meter->running_s += compiling ? 0 : passed_s;
    meter->read_at = now;
}
