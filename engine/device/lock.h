// One job at a time on a device, across every mount and eval of the host. The lock is a file in /tmp, so a
// process that dies gives it up.
#pragma once

#include "engine/device/device.h"

enum hold { HOLD_NONE, HOLD_SHARED, HOLD_EXCLUSIVE }; // A shared hold keeps out only exclusive ones.

struct lock {
    int fd;
    enum hold hold;
};

int lock_open(struct lock *lock, const struct device *device, struct error *error);
// Waits for as long as it takes, and tells the judge's caller so. An exclusive hold serves for a shared one.
int lock_take(struct lock *lock, enum hold hold, struct error *error);
bool lock_try(struct lock *lock, enum hold hold); // never waits
bool lock_is_wanted(const struct lock *lock);     // another process is in lock_take, or that cannot be told
void lock_release(struct lock *lock);
