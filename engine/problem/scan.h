// A scan lists the problems' folders, and takes a fingerprint of each from its files' attributes. It reads no
// file, and leaves all that it saw watched (watcher.h).
#pragma once

#include "engine/base/sha256.h"
#include "engine/problem/watcher.h"

struct scanned {
    char *name;
    char *folder;                 // resolved; NULL if it, or a file in it, leads into the forbidden directory
    char fingerprint[SHA256_HEX]; // differs whenever one of its files does
    bool unclosed;                // one of them is being written
};

struct scan {
    struct scanned *found; // of the last folder of each name
    size_t count;
    struct words directories; // resolved
    struct words complaints;  // one for each that cannot be listed
};

// `directories` are absolute.
void scan_folders(struct scan *scan, struct watcher *watcher, const struct words *directories);
const struct scanned *scan_find(const struct scan *scan, const char *name); // or NULL
// Whether a folder is still as it was scanned.
bool scan_is_current(const struct scanned *scanned, struct watcher *watcher);
void scan_free(struct scan *scan);
