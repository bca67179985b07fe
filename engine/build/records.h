// The form of all that passes between the judge and a Python process, in a file or on a socket: a series of
// records, each a line "NAME SIZE" and then that many bytes. engine/python/kernalinfs_shim/records.py is its
// twin.
#pragma once

#include "engine/base/text.h"

#define RECORD_LIMIT (64 * MIB)

struct record {
    char name[80];
    struct text body;
};

void records_add(struct text *records, const char *name, const struct text *body); // `body` may be NULL
// Moves the first record out of untrusted bytes. Returns 0, -EAGAIN if it is not whole yet, or -EINVAL.
int records_take(struct text *records, struct record *record);
