#include "engine/recorder/recorder.h"

#include "engine/device/tape_driver.h"
#include "engine/recorder/calls.h"
#include "engine/recorder/images.h"
#include "engine/recorder/memory.h"
#include "engine/recorder/origin.h"
#include "engine/recorder/streams.h"
#include "engine/runner/tracer.h"

#include <pthread.h>
#include <stdio.h>

enum { MOST_CALLBACKS = 2048 }; // CUDA 13 has about 800.

static struct control *page;
static char *room, lack[CONTROL_NAME_BYTES];
static void *subscriber;
static bool recording;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread bool inside; // The recorder calls the driver too, and those calls are not the kernel's.

static void enter(void) {
    pthread_mutex_lock(&lock);
    inside = true;
}

static void leave(void) {
    inside = false;
    pthread_mutex_unlock(&lock);
}

static void hear(void *unused, int domain, uint32_t id, const void *news) {
    const struct cupti_call *call = news;
    (void)unused, (void)id;
    if (domain == CUPTI_RESOURCES) {
        const struct cupti_module *module = ((const struct cupti_resource *)news)->module;
        images_take(module->code, module->size);
    } else if (!inside && call->site == CUPTI_CALL_STARTS) {
        calls_take_start(call->name);
    } else if (!inside && *call->status == 0) {
        enter();
        calls_take_success(call->name, call->arguments, recording);
        leave();
    }
}

// The numbers of the callbacks differ between releases of CUPTI, so they are found by name.
static int hear_calls(bool all) {
    int status = cupti.cuptiEnableDomain(all, subscriber, CUPTI_DRIVER_CALLS);
    for (uint32_t id = 1; !status && !all && id < MOST_CALLBACKS; id++) {
        const char *name = NULL;
        if (!cupti.cuptiGetCallbackName(CUPTI_DRIVER_CALLS, id, &name) && name && calls_is_always_heard(name))
            status = cupti.cuptiEnableCallback(true, subscriber, CUPTI_DRIVER_CALLS, id);
    }
    return status;
}

static const char *subscribe(void) {
    const char *fault = tape_driver_load();
    fault = fault ? fault : tracer_load();
    if (fault)
        return fault;
    int status = cupti.cuptiSubscribe(&subscriber, hear, NULL);
    subscriber = status ? NULL : subscriber;
    status =
        status ? status : cupti.cuptiEnableCallback(true, subscriber, CUPTI_RESOURCES, CUPTI_MODULE_LOADED);
    return tracer_explain(status ? status : hear_calls(false));
}

static void start_listening(void) {
    page = runner.control;
    room = runner_map_tape();
    origin_begin();
    const char *fault = room ? subscribe() : "the runner cannot map the memory for one";
    snprintf(lack, sizeof lack, "%s", fault ? fault : "");
}

static void begin(bool survey) {
    if ((uintptr_t)runner.arena != TAPE_ARENA_ADDRESS)
        snprintf(lack, sizeof lack, "the arena's address is taken in the runner");
    page->tape.bytes = 0;
    snprintf(page->tape.refusal, sizeof page->tape.refusal, "%s", lack);
    if (lack[0])
        return;
    enter();
    writer_begin(room);
    streams_begin();
    images_begin_tape();
    if (survey)
        memory_begin_survey((uint64_t)page->arena_bytes);
    else
        memory_save();
    recording = true;
    leave();
    const char *fault = tracer_explain(hear_calls(true));
    if (fault)
        writer_refuse("%s", fault);
}

static void end(void) {
    if (!recording)
        return;
    hear_calls(false);
    enter();
    recording = false;
    page->tape.bytes = (int64_t)writer_finish();
    snprintf(page->tape.refusal, sizeof page->tape.refusal, "%s", writer_refusal() ? writer_refusal() : "");
    leave();
}

static void stop_listening(void) {
    if (subscriber)
        cupti.cuptiUnsubscribe(subscriber);
    subscriber = NULL;
}

const struct recorder recorder = {start_listening, begin, end, stop_listening};
