// A look over the problems' folders that reads no file, and leaves all that it saw watched.
#pragma once

#include "engine/base/sha256.h"
#include "engine/problem/watcher.h"

struct sighting {
    char *name;
    char *folder;           // resolved; NULL if it, or a file in it, leads into the forbidden directory
    char stamp[SHA256_HEX]; // differs whenever one of its files does
    bool unclosed;          // one of them is being written
};

struct survey {
    struct sighting *sightings; // of the last folder of each name
    size_t count;
    struct words directories; // resolved
    struct words complaints;  // one for each that cannot be listed
};

// `directories` are absolute.
void survey_take(struct survey *survey, struct watcher *watcher, const struct words *directories);
const struct sighting *survey_find(const struct survey *survey, const char *name); // or NULL
// Whether a folder is still as it was sighted.
bool survey_confirm(const struct sighting *sighting, struct watcher *watcher);
void survey_free(struct survey *survey);
