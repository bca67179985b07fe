// The arithmetic on ranges that a tape and its images are checked with. No values can make it overflow.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TAPE_ALIGNMENT = 8 }; // of every part and table

// Whether `size` bytes from `start` lie within `room` bytes from `base`.
static inline bool tape_within(uint64_t start, uint64_t size, uint64_t base, uint64_t room) {
    return start >= base && start - base <= room && size <= room - (start - base);
}
