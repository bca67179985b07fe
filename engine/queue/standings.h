// Works out the table that compares views, with one row for each, best first. The root has a row, named ".",
// once it has had a run. It only reads the views.
#pragma once

#include "engine/queue/views.h"

cJSON *standings_to_json(const struct views *views, bool with_removed); // a list
void standings_print(const cJSON *rows, const struct words *problems, struct text *out);
void standings_print_csv(const cJSON *rows, const struct words *problems, struct text *out);
