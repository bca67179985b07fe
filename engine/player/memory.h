// The player's copy of the memory that a tape has outside the arena: its images' variables, and the
// allocations of the runner. A function that can fail returns why, or NULL.
#pragma once

#include "engine/tape/tape.h"

// `modules` has one for each image. Call player_memory_close before the next, even after a failure.
const char *player_memory_open(const struct tape *tape, void *const *modules);
// Queues the copies that put all of it back as the call found it.
const char *player_memory_rewind(void *stream);
// Variables do not lie where they did in the runner. These give an address its place here, and do the same
// for each aligned word of some bytes that points into a variable.
uint64_t player_memory_locate(uint64_t address);
void player_memory_relocate(void *bytes, size_t size);
void player_memory_close(void);
