#include "engine/recorder/writer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char *tape;
static size_t used;
static char refusal[256];

static struct tape_image images[TAPE_MOST_IMAGES];
static struct tape_kernel kernels[TAPE_MOST_KERNELS];
static struct tape_memory memories[TAPE_MOST_MEMORIES];
static struct tape_step steps[TAPE_MOST_STEPS];
static struct step_set ancestors[TAPE_MOST_STEPS];
static uint32_t image_count, kernel_count, memory_count, step_count;

void step_set_join(struct step_set *set, const struct step_set *more) {
    for (size_t i = 0; i < sizeof set->words / sizeof *set->words; i++)
        set->words[i] |= more->words[i];
}

static bool has_step(const struct step_set *set, uint32_t step) {
    return set->words[step / 64] >> step % 64 & 1;
}

void writer_begin(char *room) {
    tape = room;
    used = sizeof(struct tape_header);
    image_count = kernel_count = memory_count = step_count = 0;
    refusal[0] = '\0';
}

void writer_refuse(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    if (!refusal[0])
        vsnprintf(refusal, sizeof refusal, pattern, arguments);
    va_end(arguments);
}

const char *writer_refusal(void) {
    return refusal[0] ? refusal : NULL;
}

size_t writer_next_step(void) {
    return step_count + 1;
}

static bool has_room(uint32_t count, uint32_t most, const char *what) {
    if (count == most)
        writer_refuse("it has more than %u %s", most, what);
    return !refusal[0];
}

void *writer_reserve(size_t size, struct tape_part *part) {
    *part = (struct tape_part){0};
    if (size > TAPE_MOST_BYTES - used)
        writer_refuse("its code, and the memory that it keeps outside the arena, take more than %u MiB",
                      (unsigned)(TAPE_MOST_BYTES >> 20));
    if (refusal[0])
        return NULL;
    *part = (struct tape_part){used, size};
    used += (size + TAPE_ALIGNMENT - 1) / TAPE_ALIGNMENT * TAPE_ALIGNMENT;
    return tape + part->offset;
}

struct tape_part writer_add(const void *bytes, size_t size) {
    struct tape_part part;
    void *place = writer_reserve(size, &part);
    if (place && size)
        memcpy(place, bytes, size);
    return part;
}

struct tape_part writer_add_name(const char *name) {
    return writer_add(name, strlen(name) + 1);
}

uint32_t writer_add_image(struct tape_image image) {
    if (!has_room(image_count, TAPE_MOST_IMAGES, "code images"))
        return 0;
    images[image_count] = image;
    return image_count++;
}

uint32_t writer_add_kernel(uint32_t image, const char *name) {
    for (uint32_t i = 0; !refusal[0] && i < kernel_count; i++)
        if (kernels[i].image == image && !strcmp(tape + kernels[i].name.offset, name))
            return i;
    if (!has_room(kernel_count, TAPE_MOST_KERNELS, "kernels"))
        return 0;
    kernels[kernel_count] = (struct tape_kernel){image, writer_add_name(name)};
    return kernel_count++;
}

void writer_add_memory(struct tape_memory memory) {
    if (has_room(memory_count, TAPE_MOST_MEMORIES, "variables and blocks of memory"))
        memories[memory_count++] = memory;
}

bool writer_has_memory(uint64_t address) {
    for (uint32_t i = 0; i < memory_count; i++)
        if (tape_within(address, 1, memories[i].address, memories[i].bytes))
            return true;
    return false;
}

// A step need not name one that it already waits for through another. Only kernels can overlap.
void writer_add_step(struct tape_step step, struct step_set *preceding) {
    static uint32_t after[TAPE_MOST_STEPS];
    struct step_set implied = {0};
    size_t count = 0;
    if (!has_room(step_count, TAPE_MOST_STEPS, "steps"))
        return;
    for (uint32_t earlier = step_count; earlier--;) {
        if (!has_step(preceding, earlier) || has_step(&implied, earlier))
            continue;
        after[count++] = earlier;
        step_set_join(&implied, &ancestors[earlier]);
        step.launch.overlaps &= steps[earlier].kind == STEP_LAUNCH;
    }
    step.launch.overlaps &= count > 0;
    step.after = writer_add(after, count * sizeof *after);
    ancestors[step_count] = *preceding;
    preceding->words[step_count / 64] |= UINT64_C(1) << step_count % 64;
    steps[step_count++] = step;
}

size_t writer_finish(void) {
    struct tape_header header = {.magic = TAPE_MAGIC};
    if (!step_count)
        writer_refuse("it asks nothing of the device");
    header.images = writer_add(images, image_count * sizeof *images);
    header.kernels = writer_add(kernels, kernel_count * sizeof *kernels);
    header.memories = writer_add(memories, memory_count * sizeof *memories);
    header.steps = writer_add(steps, step_count * sizeof *steps);
    memcpy(tape, &header, sizeof header);
    return refusal[0] ? 0 : used;
}
