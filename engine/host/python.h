// The interpreter that runs Python submissions, and the sandbox that it needs.
#pragma once

#include "engine/host/host.h"

// What engine/python/probe.py says of the chosen interpreter. NULL, with the remedy, if it cannot run a
// kernel on the host's device.
cJSON *python_find(const struct host *host, struct error *error);
// Makes `plan` run a script of engine/python/, with the interpreter and the compilers in view.
void python_plan(const struct host *host, const cJSON *python, const char *script, struct sandbox_plan *plan);
