// The process that makes the tensors and runs the reference of a problem that is a reference.py. It is
// started as a runner is, in a sandbox of its own, but it gets the arena's vault and never a submission.
#pragma once

#include "engine/build/artifact.h"
#include "engine/measure/arena.h"

struct torch_oracle {
    struct runner_process *process;
    const struct plan *plan;
    const struct arena *arena;
    struct failure *failure;
    uint64_t turn;
    struct control_bounds bounds; // of the last reference
};

int torch_oracle_start(struct torch_oracle *oracle,
                       const struct runner_command *command); // once the arena is open
int torch_oracle_ask(struct torch_oracle *oracle, enum order order, struct recipe recipe);
