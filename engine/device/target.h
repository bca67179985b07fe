// The device that a judge works for, with its toolchain and its lock. Opening a target takes nothing on the
// device itself, so a build needs no more than this.
#pragma once

#include "engine/base/sha256.h"
#include "engine/device/lock.h"

struct target {
    const struct settings *settings;
    struct device devices[MAX_DEVICES]; // a job runs on the first
    int device_count;
    const struct device *device;
    const struct device_kind *kind;
    struct toolchain toolchain;
    char identity[SHA256_HEX]; // changes with the device's model and with the compilers
    bool crowded;              // a GPU's judge and runner may have to share a core
    struct lock lock;
};

int target_open(struct target *target, const struct settings *settings, struct error *error);
void target_close(struct target *target); // whether or not it opened
// A file in the cache, named by a hash of the target's identity and `key`. Its directory is made if need be.
char *target_cache_path(const struct target *target, const char *key, const char *suffix);
