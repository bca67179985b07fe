// The process that makes the tensors and runs the reference of a problem that is a reference.py. It is
// started as a runner is, in a sandbox of its own, but it gets the arena's vault and never a submission.
#pragma once

#include "engine/trial/trial.h"

// These do nothing for another kind of problem. The first returns at once, and the second waits for PyTorch.
int torch_oracle_spawn(struct trial *trial);
int torch_oracle_await_ready(struct trial *trial);
int torch_oracle_start(struct trial *trial); // once the arena is open
int torch_oracle_ask(struct trial *trial, enum order order, struct recipe recipe);
