// What a view has built, kept for its later jobs. An entry is named by a hash of all that went into it. Only
// the judge opens these files, and only for the view that made them: a sandbox gets a copy of an entry that
// it has named. An entry that is damaged counts as missing, and a failure to store one is no failure of the
// job.
#pragma once

#include "engine/device/target.h"

enum { CACHE_QUOTAS = 8 }; // All views together may keep this many times what one may.

struct cache {
    char view[SHA256_HEX], tools[SHA256_HEX];
    size_t quota;
    bool grown;
};

// `owner` is as in a job. `tools` describes whatever builds depend on, beyond the target's toolchain.
struct cache cache_open(const struct target *target, const char *owner, const char *tools);
bool cache_load(const struct cache *cache, const char *key, struct text *out); // whether it has the entry
void cache_store(struct cache *cache, const char *key, const struct text *entry);
// Removes the entries that have gone longest unused, while the view or the whole cache is over its limit.
void cache_close(struct cache *cache);
