// Python compiles when it is first called. So its build is a rehearsal: a runner loads the file and calls it
// at each of the plan's shapes on decoys, with nothing checked or timed, and hands what it would compile to
// builders.
//
// A rehearsal shares the device with other rehearsals, and is frozen while any job is measured. It needs its
// share of a GPU's memory before it may run. However it ends, it is the measurement that judges the file:
// what a rehearsal has left undone is compiled there. Only a limit on compiling fails a job here.
//
// It talks to the judge in records (records.h) on its socket:
//
//   to it     part, job     its own part, and the job as every runner gets it
//             HASH          the product of a request
//             leftovers     what compilers inside an earlier rehearsal of the same files left behind
//             go            all that it has asked for has come
//   from it   request       for a builder
//             wait          it needs its products before it can go on
//             step          it has come to the next shape, so its time limits start again
//             leftovers     as above
//             done, no-memory
#pragma once

#include "engine/build/language.h"

// `runner` has started up, or is doing so; `command` starts another. `records` holds the job, and gains
// everything that the measured runner is to have.
int rehearsal_run(struct build *build, struct runner_process *runner, const struct runner_command *command,
                  struct text *records);
