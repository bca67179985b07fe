// Declares what the files that parse problem.json share. Nothing outside this folder uses it.
#pragma once

#include "engine/problem/types.h"

struct fault {
    struct error error;
    const cJSON *at; // the value that is to blame
};

// As FAIL. The first value that is named stays, so a caller's is for when a key is missing altogether.
#define FAULT(fault, value, ...)                                                                             \
    ((fault)->at = (fault)->at ? (fault)->at : (value), FAIL(&(fault)->error, __VA_ARGS__))

int parse_known_keys(const cJSON *object, const char *const *known, size_t count, struct fault *fault);
int parse_whole(const cJSON *object, const char *key, int64_t fallback, int64_t *value, struct fault *fault);
int parse_flag(const cJSON *object, const char *key, bool *value, struct fault *fault);
int parse_range(struct dim *dim, const cJSON *json, struct fault *fault);
// Reads the section `key`, which is "cpu" or "gpu". The rest of the problem must have been read.
int parse_workload(struct problem *problem, const char *key, int64_t default_mib, struct workload *workload,
                   struct fault *fault);
// Checks the section "python", which only the shim reads.
int parse_python(const struct problem *problem, struct fault *fault);
