// Writes one tape, into the memory that follows the control page, and keeps the first reason why a call can
// have none. It knows the format, and nothing of CUDA. After a refusal every function does nothing.
#pragma once

#include "engine/tape/tape.h"

// Steps of the tape, by index. A set that has a step also has all that the step waits for.
struct step_set {
    uint64_t words[TAPE_MOST_STEPS / 64];
};

void step_set_join(struct step_set *set, const struct step_set *more);

void writer_begin(char *room); // which has TAPE_MOST_BYTES
// The text continues "it has no tape, because ...".
void writer_refuse(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
const char *writer_refusal(void); // or NULL
size_t writer_next_step(void);    // its number for people, from 1

// Returns where to put a part's bytes, or NULL.
void *writer_reserve(size_t size, struct tape_part *part);
struct tape_part writer_add(const void *bytes, size_t size);
struct tape_part writer_add_name(const char *name);

// These two return the row's index. A kernel that is there already is not added again.
uint32_t writer_add_image(struct tape_image image);
uint32_t writer_add_kernel(uint32_t image, const char *name);
void writer_add_memory(struct tape_memory memory);
bool writer_has_memory(uint64_t address);
// The step waits for all of `preceding`, and is then added to that set.
void writer_add_step(struct tape_step step, struct step_set *preceding);
size_t writer_finish(void); // returns the tape's size, or 0 after a refusal
