// Puts on the tape the device memory that a call starts from, apart from the arena, which the judge keeps
// itself. That must be read before the call, but only the call shows which memory it uses. So each recording
// follows a survey: the same call, of which only the images and the addresses are remembered.
#pragma once

#include "engine/tape/tape.h"

void memory_begin_survey(uint64_t arena_bytes);
// Any aligned word of these bytes may be an address that the call uses.
void memory_notice(const void *bytes, size_t size);
bool memory_is_on_device(uint64_t address);
// Saves the variables of each image that the survey used, and each allocation that it or they point into.
void memory_save(void);
