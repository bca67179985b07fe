// The private side of a round: making tensors, running the reference and comparing. None of it touches
// memory that the runner can see, except to read it.
#pragma once

#include "engine/trial/trial.h"

#define NO_REGION ((struct kit_region){.last = {-1}})

// Loads the built problem.c, if there is one.
int oracle_open(struct trial *trial);
// Makes the weights, or else the inputs and state, at the resident shape. No value is planted in `spared`.
int oracle_generate(struct trial *trial, bool weights, struct recipe recipe, struct kit_region spared);
// Runs the reference on those and compares the sealed results with it. `inspect` also looks for writes
// outside the results.
int oracle_examine(struct trial *trial, bool inspect, struct evidence *evidence);
uint64_t oracle_count_wrong(const struct trial *trial, const struct evidence *evidence); // elements and items
// One element of a sealed result, beside what was expected of it.
struct element {
    float got, wanted, scale;
};
int oracle_element(struct trial *trial, int tensor, uint64_t index, struct element *element);
