// Turns one piece of device work into a step of the tape, whether a stream or a graph asked for it. Each step
// waits for `preceding`, and is then added to that set. Work that a tape cannot hold is refused by name.
#pragma once

#include "engine/device/tape_driver.h"
#include "engine/recorder/writer.h"

// `function` may be a library's kernel too. Its parameters come in either of the driver's two ways.
void steps_add_launch(void *function, const struct cuda_launch_config *config, void **parameters,
                      void **extra, struct step_set *preceding);
void steps_add_fill(uint64_t target, unsigned value, unsigned width, size_t count,
                    struct step_set *preceding);
void steps_add_copy(uint64_t target, uint64_t source, size_t bytes, struct step_set *preceding);
