#include "engine/measure/recording.h"

#include <stdlib.h>
#include <string.h>

static size_t at_most(int64_t claimed, size_t most) {
    return (uint64_t)claimed < most ? (size_t)claimed : most;
}

int recording_keep_start(struct recording *recording, const struct link *link, struct error *lack) {
    const struct arena *arena = link->arena;
    const struct hardware *hardware = arena->hardware;
    size_t heap_used = at_most(CONTROL_READ(link->runner->page->tape.heap_used), arena->heap_bytes);
    recording->start_offset = arena->slots[arena->problem->tensor_count].start;
    recording->start_bytes = arena->heap_offset + heap_used - recording->start_offset;
    if (!(recording->start = hardware->kind->allocate(recording->start_bytes, lack)))
        return FAIL(lack, "the GPU has no room for a copy of the %zu MiB that it starts from",
                    recording->start_bytes / MIB);
    hardware->kit.copy(recording->start, arena->shared.base + recording->start_offset,
                       recording->start_bytes);
    return hardware_wait(hardware, lack);
}

int recording_take_tape(struct recording *recording, const struct link *link, struct error *lack) {
    const struct control_tape *said = &link->runner->page->tape;
    size_t size = at_most(CONTROL_READ(said->bytes), TAPE_MOST_BYTES);
    if (!size) {
        SCOPED_TEXT refusal = {0};
        text_add_clean(&refusal, said->refusal, strnlen(said->refusal, sizeof said->refusal));
        return FAIL(lack, "%s", refusal.size ? refusal.data : "the runner wrote none");
    }
    recording->bytes = memcpy(allocate(size), link->runner->control.base + CONTROL_TAPE_OFFSET, size);
    for (int i = 0; i < link->arena->problem->tensor_count; i++)
        recording->returned[i] = link->arena->slots[i].returned;
    const char *fault = tape_open(&recording->tape, recording->bytes, size, link->arena->shared.bytes);
    return fault ? FAIL(lack, "what the runner wrote is not a valid one: %s", fault) : 0;
}

void recording_offer(const struct recording *recording, struct link *link) {
    link->runner->page->tape.bytes = (int64_t)recording->tape.size;
    if (recording->tape.size)
        memcpy(link->runner->control.base + CONTROL_TAPE_OFFSET, recording->bytes, recording->tape.size);
}

int recording_rewind(const struct recording *recording, struct link *link) {
    const struct arena *arena = link->arena;
    if (link_order(link, ORDER_REWIND, NULL))
        return -1;
    if (recording->start)
        arena->hardware->kit.copy(arena->shared.base + recording->start_offset, recording->start,
                                  recording->start_bytes);
    return 0;
}

void recording_free(struct recording *recording, const struct hardware *hardware) {
    if (recording->start)
        hardware->kind->release(recording->start);
    free(recording->bytes);
    *recording = (struct recording){0};
}
