// The judge: a process that turns one job into a stream of events (engine/job/job.h).
//
//     caller ── job in, events out ── judge ── arena, control page ── runner
//                                       └──── channel ──── warden ──────┘  (in a sandbox)
//
// It owns the seed, the reference, the comparison, the clock and the verdict. Nothing that the runner
// says is believed, and the judge survives whatever the runner does. A job goes through three stages,
// each in a folder of its own: engine/build, engine/measure and engine/conclude. This folder strings them
// together.
#pragma once

// Reads a job from standard input and writes events to standard output. Returns an exit status.
int judge_main(void);
