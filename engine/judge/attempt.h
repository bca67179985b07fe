// One pass of some files through the build and the measurement. A job makes one for its verdict, and may make
// more on the side: with the problem's starter, with its baseline, or under a sanitizer.
#pragma once

#include "engine/build/build.h"
#include "engine/measure/measure.h"

struct attempt {
    struct plan plan;
    struct build build;
    struct rig rig;
    struct findings findings;
};

// Chooses the language and makes the plan, which the caller may then change. Call attempt_free either way.
int attempt_plan(struct attempt *attempt, struct hardware *hardware, const struct job *job,
                 const cJSON *files, enum purpose purpose);
void attempt_run(struct attempt *attempt);
// Likewise, with no word to the caller, and in the room on the device that `first` gives up.
void attempt_run_aside(struct attempt *attempt, struct attempt *first);
// The problem's starter in the attempt's language, as the files of a job. NULL if it has none.
cJSON *attempt_starter(const struct attempt *attempt);
void attempt_free(struct attempt *attempt);
