// Works out what each new step of a call must wait for. That follows from its stream, from events, from the
// default stream's rules, and from what the host itself has waited for.
#pragma once

#include "engine/recorder/writer.h"

void streams_begin(void);
// Returns what the next work on `stream` waits for. Whatever the caller adds to the set, later work waits for
// too. `stream` is never NULL: the default streams go by their own handles.
struct step_set *streams_enter(void *stream);
void streams_record_event(void *event, void *stream);
void streams_wait_for_event(void *stream, void *event);
void streams_host_awaited_stream(void *stream);
void streams_host_awaited_event(void *event);
void streams_host_awaited_all(void);
