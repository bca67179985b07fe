// Holds each view to its limits on kept runs. A pruned run loses its directory, but keeps its line in the
// history and in runs.jsonl.
#pragma once

#include "engine/queue/state.h"

// Prunes the oldest run that may go, of some view that keeps too much. Returns false if there is none.
bool pruning_step(struct queue *queue);
