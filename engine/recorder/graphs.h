// Follows a submission's own CUDA graphs. The driver does not tell what an executable graph holds, so this
// keeps a clone of the graph that each was made from, and unfolds that into steps when it is launched.
#pragma once

#include "engine/device/tape_driver.h"
#include "engine/recorder/writer.h"

void graphs_follow(void *executable, void *graph); // It was made from `graph`, or updated to match it.
void graphs_forget(void *executable); // It is gone, or has changed in a way that is not followed.
void graphs_change_kernel(void *executable, void *node, const struct cuda_kernel_node *changed);
void graphs_add_steps(void *executable, struct step_set *preceding);
