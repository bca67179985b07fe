#include "engine/recorder/calls.h"

#include "engine/recorder/graphs.h"
#include "engine/recorder/images.h"
#include "engine/recorder/steps.h"
#include "engine/recorder/streams.h"

#include <string.h>

struct call {
    const char *name;      // It may end in a version, and in a mark that the default stream is the thread's.
    const void *arguments; // For many calls they are only handles.
};

static bool begins(const char *name, const char *prefix) {
    return !strncmp(name, prefix, strlen(prefix));
}

static void *handle(const struct call *call, int index) {
    return ((void *const *)call->arguments)[index];
}

// Returns the stream by its own handle, or NULL if it is being captured. Such work only goes into a graph.
static void *live_stream(const struct call *call, void *stream) {
    int capturing = 0;
    if (!stream)
        stream = as_pointer(strstr(call->name, "_pt") ? CUDA_THREAD_STREAM : CUDA_LEGACY_STREAM);
    if (stream != as_pointer(CUDA_LEGACY_STREAM))
        tape_driver.cuStreamIsCapturing(stream, &capturing);
    return capturing ? NULL : stream;
}

static bool takes_stream(const struct call *call) {
    return strstr(call->name, "Async");
}

static void on_launch(const struct call *call) {
    const struct launch_call *launch = call->arguments;
    bool cooperative = begins(call->name, "cuLaunchCooperative");
    struct cuda_launch_attribute attribute = {CUDA_LAUNCH_COOPERATIVE, {cooperative}};
    struct cuda_launch_config config = {
        .shared_bytes = launch->shared_bytes, .attributes = &attribute, .attribute_count = 1};
    void *stream = live_stream(call, launch->stream);
    memcpy(config.grid, launch->grid, sizeof config.grid);
    memcpy(config.block, launch->block, sizeof config.block);
    if (stream)
        steps_add_launch(launch->function, &config, launch->parameters, cooperative ? NULL : launch->extra,
                         streams_enter(stream));
}

static void on_configured_launch(const struct call *call) {
    const struct configured_launch_call *launch = call->arguments;
    void *stream = live_stream(call, launch->config->stream);
    if (stream)
        steps_add_launch(launch->function, launch->config, launch->parameters, launch->extra,
                         streams_enter(stream));
}

static void on_graph_launch(const struct call *call) {
    void *stream = live_stream(call, handle(call, 1));
    if (stream)
        graphs_add_steps(handle(call, 0), streams_enter(stream));
}

// A copy that takes no stream may have made the host wait.
static void on_copy(const struct call *call) {
    const struct copy_call *copy = call->arguments;
    void *stream = live_stream(call, takes_stream(call) ? copy->stream : NULL);
    if (stream)
        steps_add_copy(copy->target, copy->source, copy->bytes, streams_enter(stream));
    if (stream && !takes_stream(call))
        streams_host_awaited_stream(stream);
}

static void on_fill(const struct call *call) {
    const struct fill_call *fill = call->arguments;
    unsigned width = begins(call->name, "cuMemsetD8") ? 1 : begins(call->name, "cuMemsetD16") ? 2 : 4;
    unsigned value = width == 1 ? fill->byte : width == 2 ? fill->half : fill->word;
    void *stream = live_stream(call, takes_stream(call) ? fill->stream : NULL);
    if (stream)
        steps_add_fill(fill->target, value, width, fill->count, streams_enter(stream));
}

static void on_event_record(const struct call *call) {
    void *stream = live_stream(call, handle(call, 1));
    if (stream)
        streams_record_event(handle(call, 0), stream);
}

static void on_event_wait(const struct call *call) {
    void *stream = live_stream(call, handle(call, 0));
    if (stream)
        streams_wait_for_event(stream, handle(call, 1));
}

static void on_stream_done(const struct call *call) {
    void *stream = live_stream(call, handle(call, 0));
    if (stream)
        streams_host_awaited_stream(stream);
}

static void on_event_done(const struct call *call) {
    streams_host_awaited_event(handle(call, 0));
}

static void on_all_done(const struct call *call) {
    (void)call;
    streams_host_awaited_all();
}

static void on_allocation(const struct call *call) {
    const struct allocation_call *allocation = call->arguments;
    writer_add_memory((struct tape_memory){.address = *allocation->address, .bytes = allocation->bytes});
}

static const struct rule {
    const char *name;
    void (*take)(const struct call *call);
} rules[] = {
    {"cuLaunchKernel", on_launch},
    {"cuLaunchCooperativeKernel", on_launch},
    {"cuLaunchKernelEx", on_configured_launch},
    {"cuGraphLaunch", on_graph_launch},
    {"cuMemcpy", on_copy},
    {"cuMemcpyAsync", on_copy},
    {"cuMemcpyDtoD", on_copy},
    {"cuMemcpyDtoDAsync", on_copy},
    {"cuMemcpyHtoD", on_copy},
    {"cuMemcpyHtoDAsync", on_copy},
    {"cuMemcpyDtoH", on_copy},
    {"cuMemcpyDtoHAsync", on_copy},
    {"cuMemsetD8", on_fill},
    {"cuMemsetD8Async", on_fill},
    {"cuMemsetD16", on_fill},
    {"cuMemsetD16Async", on_fill},
    {"cuMemsetD32", on_fill},
    {"cuMemsetD32Async", on_fill},
    {"cuEventRecord", on_event_record},
    {"cuEventRecordWithFlags", on_event_record},
    {"cuStreamWaitEvent", on_event_wait},
    {"cuStreamSynchronize", on_stream_done},
    {"cuStreamQuery", on_stream_done},
    {"cuEventSynchronize", on_event_done},
    {"cuEventQuery", on_event_done},
    {"cuCtxSynchronize", on_all_done},
    {"cuMemFree", on_all_done},
    {"cuMemAlloc", on_allocation},
    {NULL, NULL},
};

// A call that has no rule, and begins like one of these, does work that a tape cannot hold.
static const char *const refused[] = {"cuLaunch",           "cuMemcpy",
                                      "cuMemset",           "cuMemAllocAsync",
                                      "cuMemAllocFromPool", "cuMemAllocManaged",
                                      "cuMemAllocPitch",    "cuMemMap",
                                      "cuMemBatch",         "cuStreamAddCallback",
                                      "cuStreamWaitValue",  "cuStreamWriteValue",
                                      "cuStreamBatchMemOp", "cuCtxRecordEvent",
                                      "cuCtxWaitEvent",     NULL};

static void record(const struct call *call) {
    size_t length = strcspn(call->name, "_");
    for (const struct rule *rule = rules; rule->name; rule++)
        if (strlen(rule->name) == length && begins(call->name, rule->name)) {
            rule->take(call);
            return;
        }
    for (const char *const *prefix = refused; *prefix; prefix++)
        if (begins(call->name, *prefix))
            writer_refuse("step %zu is a call of %.*s", writer_next_step(), (int)length, call->name);
}

static bool changes_graph(const char *name) {
    return (begins(name, "cuGraphExec") && !begins(name, "cuGraphExecGet")) ||
           begins(name, "cuGraphNodeSetEnabled");
}

bool calls_is_always_heard(const char *name) {
    return begins(name, "cuModuleLoad") || begins(name, "cuGraphInstantiate") || changes_graph(name);
}

void calls_take_start(const char *name) {
    if (begins(name, "cuModuleLoad"))
        images_expect_module();
}

void calls_take_success(const char *name, const void *arguments, bool recording) {
    const struct call *call = &(struct call){name, arguments};
    if (begins(name, "cuModuleLoad"))
        images_name_module(*(void **)handle(call, 0));
    else if (begins(name, "cuGraphInstantiate"))
        graphs_follow(*(void **)handle(call, 0), handle(call, 1));
    else if (begins(name, "cuGraphExecUpdate"))
        graphs_follow(handle(call, 0), handle(call, 1));
    else if (begins(name, "cuGraphExecKernelNodeSetParams"))
        graphs_change_kernel(handle(call, 0), handle(call, 1), handle(call, 2));
    else if (changes_graph(name))
        graphs_forget(handle(call, 0));
    else if (recording && !writer_refusal())
        record(call);
}
