// What the judge tells its caller, and how it learns that it should stop.
#pragma once

#include "engine/sandbox/sandbox.h"

void events_listen(void); // for signals
// Whether the judge was told to stop, or was suspended. A scheduler does that to the runner too.
bool events_were_disturbed(void);
// Until then events go nowhere. The caller is told to kill a judge that is silent for `limit_s`.
void events_open(double limit_s);
void events_mute(bool muted); // while muted, statuses and log text are dropped
void events_status(const char *pattern, ...) PRINTF(1, 2);
void events_log(const char *pattern, ...) PRINTF(1, 2);
// As sandbox_quote_output.
void events_log_output(const char *title, const char *prefix, const struct sandbox *sandbox);
// The log that shows a verdict goes with it, so that nobody can read it and then cancel the run for free.
void events_result(const cJSON *result, const char *log);

// Call this often in any wait. It shows the caller that the judge is alive, and returns false with a
// message once the caller has asked it to stop.
bool events_continue(struct error *error);
// As sandbox_wait, but it calls events_continue; the news is WARDEN_SILENT at the deadline.
int events_await(struct sandbox *sandbox, int64_t deadline, struct warden_report *report,
                 struct error *error);
