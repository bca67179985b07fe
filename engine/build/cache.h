// Submissions' finished builds, by a hash of all that went into them. Only the judge opens these files: a
// runner gets a sealed copy.
#pragma once

#include "engine/base/text.h"

// Fills the empty file `library_fd`, and adds what the compiler said. Returns false if there is no such
// build.
bool build_cache_load(const char *path, int library_fd, struct text *said);
// Also removes the builds that have gone longest unused, if there are too many.
void build_cache_store(const char *path, int library_fd, const struct text *said);

#define BUILD_CACHE_SUFFIX ".build"
