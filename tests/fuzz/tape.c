// The validator of tapes. The input is a list of changes to a valid tape: two bytes for a place, and one for
// its new value. In a tape that is accepted, all that the judge and the player read lies inside it, and every
// copy and fill stays in memory that the tape has.
#include "engine/measure/library_work.h"
#include "engine/tape/cubin.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/sample_tape.h"

static void check_part(const struct tape *tape, struct tape_part part) {
    assert((__int128)part.offset + part.size <= tape->size);
}

static void check_range(const struct tape *tape, __int128 start, __int128 bytes) {
    bool found = start >= TAPE_ARENA_ADDRESS && start + bytes <= TAPE_ARENA_ADDRESS + SAMPLE_ARENA_BYTES;
    for (const struct tape_memory *memory = tape->memories; memory < tape->memories + tape->memory_count;
         memory++)
        found |= start >= memory->address && start + bytes <= (__int128)memory->address + memory->bytes;
    assert(found);
}

static void check_step(const struct tape *tape, size_t index) {
    const struct tape_step *step = &tape->steps[index];
    const uint32_t *after = tape_at(tape, step->after);
    check_part(tape, step->data);
    for (size_t i = 0; i < step->after.size / sizeof *after; i++)
        assert(after[i] < index);
    if (step->kind == STEP_LAUNCH)
        assert(step->launch.kernel < tape->kernel_count && step->data.size <= TAPE_MOST_PARAMETER_BYTES);
    else
        check_range(tape, step->target, step->bytes);
    if (step->kind == STEP_COPY)
        check_range(tape, step->source, step->bytes);
    assert(step->kind != STEP_UPLOAD || step->data.size == step->bytes);
    assert(step->kind != STEP_FILL || step->bytes % step->width == 0);
}

static void check_image(const struct tape *tape, const struct tape_image *image) {
    struct cubin_names names = {tape_at(tape, image->code), image->code.size, .of_functions = true};
    check_part(tape, image->code);
    for (const char *name; (name = cubin_next_name(&names));)
        assert(strlen(name) < image->code.size);
    cubin_is_carried_by(names.bytes, names.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static _Alignas(8) char room[SAMPLE_ROOM];
    static const struct playing quickest = {90000, {90000}};
    size_t length = sample_tape(room);
    SCOPED_FREE char *bytes = memcpy(allocate(length), room, length);
    struct played_tape played = {0};
    struct tape tape;
    for (size_t at = 0; at + 3 <= size; at += 3)
        bytes[(size_t)(data[at] | data[at + 1] << 8) % length] = (char)data[at + 2];
    if (tape_open(&tape, bytes, length, SAMPLE_ARENA_BYTES))
        return 0;
    for (size_t i = 0; i < tape.step_count; i++)
        check_step(&tape, i);
    for (size_t i = 0; i < tape.image_count; i++)
        check_image(&tape, &tape.images[i]);
    for (size_t i = 0; i < tape.memory_count; i++)
        check_part(&tape, tape.memories[i].content);
    library_work_weigh(&tape, &quickest, &played);
    assert(text_is_clean(played.library.text));
    return 0;
}
