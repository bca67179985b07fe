// The judge's end of the runner: it starts one, gives it orders under the clock, and explains its end.
#pragma once

#include "engine/trial/trial.h"

struct control *link_page(const struct trial *trial);
// Starts the trial's runner, unless it has one, and waits until it could be given the arena.
int link_spawn(struct trial *trial);
int link_await_ready(struct trial *trial);
// Gives it the arena, and returns at once. It holds no submitted code until ORDER_LOAD.
int link_start(struct trial *trial);
int link_await_start(struct trial *trial);
// `elapsed` gets the nanoseconds from go to the answer, and may be NULL.
int link_order(struct trial *trial, enum order order, double *elapsed);
// Fails if the runner has died, or has run when it should not, since its last answer.
int link_inspect(struct trial *trial);
