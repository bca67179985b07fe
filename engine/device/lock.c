#include "engine/device/lock.h"

#include "engine/job/events.h"
#include "engine/job/phases.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

// The path ignores TMPDIR, since all users must agree on it. In a sticky directory O_CREAT is refused for
// another user's file, so a plain open comes first.
int lock_open(struct lock *lock, const struct device *device, struct error *error) {
    SCOPED_FREE char *path = format("/tmp/kernalinfs-%s.lock", device->uuid);
    int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, fd = open(path, flags);
    if (fd < 0 && errno == ENOENT) {
        mode_t mask = umask(0);
        fd = open(path, flags | O_CREAT | O_EXCL, 0444);
        umask(mask);
    }
    if (fd < 0 && errno == EEXIST)
        fd = open(path, flags);
    *lock = (struct lock){.fd = fd};
    return fd < 0 ? FAIL(error, "cannot open the device lock '%s': %s", path, strerror(errno)) : 0;
}

static void interrupt_wait(int signal) {
    (void)signal;
}

// A waiter shows itself by a record lock on the same file, which flock takes no notice of.
static void show_waiting(int fd, bool waiting) {
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = waiting ? F_RDLCK : F_UNLCK});
}

static bool acquire(struct lock *lock, enum hold hold, int flags) {
    if (lock->hold < hold && !flock(lock->fd, (hold == HOLD_EXCLUSIVE ? LOCK_EX : LOCK_SH) | flags))
        lock->hold = hold;
    return lock->hold >= hold;
}

bool lock_try(struct lock *lock, enum hold hold) {
    return acquire(lock, hold, LOCK_NB);
}

static bool acquire_within_a_second(struct lock *lock, enum hold hold) {
    show_waiting(lock->fd, true);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt_wait}, NULL);
    ualarm(900000, 100000);
    bool taken = acquire(lock, hold, 0);
    ualarm(0, 0);
    show_waiting(lock->fd, !taken);
    return taken;
}

int lock_take(struct lock *lock, enum hold hold, struct error *error) {
    enum phase outer = phases_enter(PHASE_WAIT);
    for (bool told = false; !acquire_within_a_second(lock, hold); told = true) {
        if (events_keep_alive(error))
            return -1;
        if (!told) {
            events_status("queued 1");
            events_log("waiting for another job to leave the device\n");
        }
    }
    phases_enter(outer);
    return 0;
}

bool lock_is_wanted(const struct lock *lock) {
    struct flock other = {.l_type = F_WRLCK};
    return fcntl(lock->fd, F_OFD_GETLK, &other) || other.l_type != F_UNLCK;
}

void lock_release(struct lock *lock) {
    flock(lock->fd, LOCK_UN);
    lock->hold = HOLD_NONE;
}
