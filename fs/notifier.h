// Wakes inotify watchers. The kernel raises no event for what a FUSE daemon does by itself, so a helper
// process sets the mtime of each new result through the mount. It cannot be a thread: one that waited on a
// killed server would keep that server from ever being reaped.
#pragma once

#include "engine/base/text.h"

#include <sys/types.h>

struct notifier {
    pid_t pid; // 0 until one is needed
    int socket;
    uint64_t sent, done;
};

struct notification {
    uint64_t ticket;
    int64_t deadline;
};

// `paths` holds absolute paths, each ended by a NUL.
struct notification notifier_send(struct notifier *notifier, const struct text *paths);
void notifier_collect(struct notifier *notifier); // when its socket is readable
// The helper keeps the mount busy, so a reader that may unmount next is held until this time, by now_ns.
int64_t notifier_quiet_time(const struct notifier *notifier, struct notification notification);
void notifier_stop(struct notifier *notifier);

int notifier_main(void); // the helper
