#include "engine/recorder/streams.h"

#include "engine/device/tape_driver.h"

enum { MOST_MARKS = 2 * TAPE_MOST_STEPS };

// How far a stream or an event has come.
static struct mark {
    void *handle;
    bool blocks; // It is a stream that takes turns with the legacy default stream.
    struct step_set reached;
} marks[MOST_MARKS];
static size_t mark_count;
static struct step_set awaited; // by the host

void streams_begin(void) {
    mark_count = 0;
    awaited = (struct step_set){0};
}

static struct mark *mark_of(void *handle) {
    for (size_t i = 0; i < mark_count; i++)
        if (marks[i].handle == handle)
            return &marks[i];
    if (mark_count == MOST_MARKS) {
        writer_refuse("it uses more than %d streams and events", MOST_MARKS);
        return marks;
    }
    marks[mark_count] = (struct mark){.handle = handle};
    return &marks[mark_count++];
}

struct step_set *streams_enter(void *stream) {
    struct mark *mark = mark_of(stream), *legacy = mark_of(as_pointer(CUDA_LEGACY_STREAM));
    unsigned flags = 0;
    if (mark != legacy && stream != as_pointer(CUDA_THREAD_STREAM))
        tape_driver.cuStreamGetFlags(stream, &flags);
    mark->blocks = !(flags & CUDA_NON_BLOCKING);
    step_set_join(&mark->reached, &awaited);
    if (mark->blocks)
        step_set_join(&mark->reached, &legacy->reached);
    for (size_t i = 0; mark == legacy && i < mark_count; i++)
        if (marks[i].blocks)
            step_set_join(&mark->reached, &marks[i].reached);
    return &mark->reached;
}

void streams_record_event(void *event, void *stream) {
    struct step_set reached = *streams_enter(stream);
    mark_of(event)->reached = reached;
}

void streams_wait_for_event(void *stream, void *event) {
    step_set_join(streams_enter(stream), &mark_of(event)->reached);
}

void streams_host_awaited_stream(void *stream) {
    step_set_join(&awaited, streams_enter(stream));
}

void streams_host_awaited_event(void *event) {
    step_set_join(&awaited, &mark_of(event)->reached);
}

void streams_host_awaited_all(void) {
    for (size_t i = 0; i < mark_count; i++)
        step_set_join(&awaited, &marks[i].reached);
}
