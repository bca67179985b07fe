#include "engine/tape/tape.h"

#include "engine/tape/cubin.h"

#include <string.h>

enum { MOST_THREADS = 1024, MOST_GRID_HEIGHT = 65535, MOST_SHARED_BYTES = 1 << 20, MOST_CLUSTER = 16 };
enum { CLUSTER_POLICIES = 3 };

struct reading {
    struct tape *tape;
    uint64_t arena_bytes;
    uint64_t claimed_bytes, memory_bytes; // so far
};

// Parts may overlap, so their sum is bounded too. Otherwise a small tape could cost any amount of work.
static bool claim(struct reading *reading, struct tape_part part, uint64_t most) {
    if (part.size > most || part.offset % TAPE_ALIGNMENT ||
        !tape_within(part.offset, part.size, 0, reading->tape->size))
        return false;
    reading->claimed_bytes += part.size;
    return reading->claimed_bytes <= reading->tape->size;
}

static bool claim_name(struct reading *reading, struct tape_part part) {
    return part.size && claim(reading, part, TAPE_MOST_NAME_BYTES) &&
           strnlen(tape_at(reading->tape, part), part.size) == part.size - 1;
}

static const void *claim_table(struct reading *reading, struct tape_part part, size_t each, size_t most,
                               size_t *count) {
    *count = part.size / each;
    return part.size % each == 0 && claim(reading, part, each * most) ? tape_at(reading->tape, part) : NULL;
}

static const char *check_image(struct reading *reading, const struct tape_image *image) {
    if (!claim(reading, image->code, TAPE_MOST_BYTES) || !claim_name(reading, image->file) ||
        image->origin >= ORIGIN_COUNT)
        return "a code image is malformed";
    return cubin_is_sound(tape_at(reading->tape, image->code), image->code.size)
               ? NULL
               : "a code image is not a whole cubin";
}

static const char *check_kernel(struct reading *reading, const struct tape_kernel *kernel) {
    return kernel->image < reading->tape->image_count && claim_name(reading, kernel->name)
               ? NULL
               : "a kernel has no image or no name";
}

static const char *check_memory(struct reading *reading, const struct tape_memory *memory) {
    if (!memory->bytes || !tape_within(memory->address, memory->bytes, 0, TAPE_ADDRESS_LIMIT) ||
        memory->address < TAPE_GRANULE || !claim(reading, memory->content, TAPE_MOST_BYTES) ||
        (memory->content.size && memory->content.size != memory->bytes))
        return "a block of memory is malformed";
    if (memory->address + memory->bytes > TAPE_ARENA_ADDRESS &&
        memory->address < TAPE_ARENA_ADDRESS + reading->arena_bytes + TAPE_GRANULE)
        return "a block of memory overlaps the arena";
    if (memory->name.size && (memory->image >= reading->tape->image_count || !memory->content.size ||
                              !claim_name(reading, memory->name)))
        return "a variable has no image, no name or no value";
    reading->memory_bytes += memory->bytes;
    return reading->memory_bytes > TAPE_MOST_MEMORY ? "it needs more than 4 GiB outside the arena" : NULL;
}

static bool has_memory(const struct reading *reading, uint64_t address, uint64_t bytes) {
    const struct tape *tape = reading->tape;
    bool found = tape_within(address, bytes, TAPE_ARENA_ADDRESS, reading->arena_bytes);
    for (size_t i = 0; !found && i < tape->memory_count; i++)
        found = tape_within(address, bytes, tape->memories[i].address, tape->memories[i].bytes);
    return found;
}

static const char *check_launch(const struct tape *tape, const struct tape_launch *launch) {
    uint64_t threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (!launch->grid[axis] || launch->grid[axis] > (axis ? MOST_GRID_HEIGHT : INT32_MAX) ||
            !launch->block[axis] || launch->block[axis] > MOST_THREADS ||
            launch->cluster[axis] > MOST_CLUSTER || !launch->cluster[axis] != !launch->cluster[0])
            return "a launch has impossible extents";
        threads *= launch->block[axis];
    }
    if (threads > MOST_THREADS || launch->shared_bytes > MOST_SHARED_BYTES)
        return "a launch has impossible extents";
    if (launch->cooperative > 1 || launch->overlaps > 1 || launch->cluster_policy >= CLUSTER_POLICIES ||
        launch->carveout < -1 || launch->carveout > 100)
        return "a launch has an unknown attribute";
    return launch->kernel < tape->kernel_count ? NULL : "a launch has no kernel";
}

static const char *check_transfer(const struct reading *reading, const struct tape_step *step) {
    if (!step->bytes || step->data.size != (step->kind == STEP_UPLOAD ? step->bytes : 0))
        return "a copy or a fill has the wrong size";
    if (step->kind == STEP_FILL && ((step->width != 1 && step->width != 2 && step->width != 4) ||
                                    step->bytes % step->width || step->target % step->width))
        return "a fill has an impossible width";
    if (!has_memory(reading, step->target, step->bytes) ||
        (step->kind == STEP_COPY && !has_memory(reading, step->source, step->bytes)))
        return "a copy or a fill reaches memory that the tape does not have";
    return NULL;
}

// Each step waits only for earlier ones, so there can be no cycle.
static const char *check_step(struct reading *reading, size_t index) {
    const struct tape_step *step = &reading->tape->steps[index];
    size_t count;
    const uint32_t *after = claim_table(reading, step->after, sizeof *after, index, &count);
    if (!after || step->kind > STEP_UPLOAD ||
        !claim(reading, step->data, step->kind == STEP_LAUNCH ? TAPE_MOST_PARAMETER_BYTES : TAPE_MOST_BYTES))
        return "a step is malformed";
    for (size_t i = 0; i < count; i++)
        if (after[i] >= (i ? after[i - 1] : index))
            return "a step waits for one that does not come before it";
    return step->kind == STEP_LAUNCH ? check_launch(reading->tape, &step->launch)
                                     : check_transfer(reading, step);
}

static const char *open_tables(struct reading *reading) {
    struct tape *tape = reading->tape;
    const struct tape_header *header = (const struct tape_header *)tape->bytes;
    if (tape->size > TAPE_MOST_BYTES)
        return "it is larger than 512 MiB";
    if (tape->size < sizeof *header || header->magic != TAPE_MAGIC)
        return "it has no header";
    tape->images =
        claim_table(reading, header->images, sizeof *tape->images, TAPE_MOST_IMAGES, &tape->image_count);
    tape->kernels =
        claim_table(reading, header->kernels, sizeof *tape->kernels, TAPE_MOST_KERNELS, &tape->kernel_count);
    tape->memories = claim_table(reading, header->memories, sizeof *tape->memories, TAPE_MOST_MEMORIES,
                                 &tape->memory_count);
    tape->steps =
        claim_table(reading, header->steps, sizeof *tape->steps, TAPE_MOST_STEPS, &tape->step_count);
    if (!tape->images || !tape->kernels || !tape->memories || !tape->steps)
        return "a table is too long, or lies outside the tape";
    return tape->step_count ? NULL : "it has no steps";
}

const char *tape_open(struct tape *tape, const void *bytes, size_t size, uint64_t arena_bytes) {
    struct reading reading = {.tape = tape, .arena_bytes = arena_bytes};
    *tape = (struct tape){.bytes = bytes, .size = size};
    const char *fault = open_tables(&reading);
    for (size_t i = 0; !fault && i < tape->image_count; i++)
        fault = check_image(&reading, &tape->images[i]);
    for (size_t i = 0; !fault && i < tape->kernel_count; i++)
        fault = check_kernel(&reading, &tape->kernels[i]);
    for (size_t i = 0; !fault && i < tape->memory_count; i++)
        fault = check_memory(&reading, &tape->memories[i]);
    for (size_t i = 0; !fault && i < tape->step_count; i++)
        fault = check_step(&reading, i);
    if (fault)
        *tape = (struct tape){0};
    return fault;
}
