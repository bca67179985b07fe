// Decides from a call's tape whether a library does most of its work. Whose a kernel is follows from where
// its image came from, and how long it takes from the player's clock. It only computes.
#pragma once

#include "engine/measure/findings.h"

// Fills in `origins_known` and `library`. It takes the quickest playing, since a decoy could idle in others.
void library_work_weigh(const struct tape *tape, const struct playing *quickest, struct played_tape *played);
// `suspicions` has what the trace made of each scored shape. They count only if the tapes cannot decide.
int library_work_decide(struct findings *findings, const struct plan *plan, const struct error *suspicions);
