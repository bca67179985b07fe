// Parses the text of a problem.json, and works out the sizes that follow from a shape. It reads no file.
#pragma once

#include "engine/problem/shape.h"

// On failure there is nothing to free.
int problem_parse(struct problem *problem, const char *json_text, struct error *error);
// Replaces the scored shapes with a list of objects, which may leave dimensions out.
int problem_set_cases(struct problem *problem, bool gpu, const cJSON *cases, struct error *error);
cJSON *problem_public_json(const struct problem *problem); // all that a kernel may know
void problem_free(struct problem *problem);
