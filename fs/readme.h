// Renders a problem's README: its statement, and all that follows from problem.json and from this mount's
// device. It needs no mount, and touches no file.
#pragma once

#include "engine/job/settings.h"
#include "engine/problem/catalog.h"

void readme_for_problem(const struct catalog_entry *entry, const cJSON *host, const struct settings *settings,
                        struct text *out);
// Its part on the Python entry points.
void readme_for_python(const struct catalog_entry *entry, const cJSON *host, struct text *out);
