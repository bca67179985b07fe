#include "fs/notifier.h"

#include "engine/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE (100 * MILLISECOND)

static void start(struct notifier *notifier) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return;
    pid_t pid = process_start("/proc/self/exe", (char *[]){"kernalinfs", "announce", NULL}, NULL,
                              (int[]){ends[1], -1, STDERR_FILENO}, 3);
    close(ends[1]);
    notifier->pid = pid < 0 ? 0 : pid;
    notifier->socket = ends[0];
    if (pid < 0)
        close(ends[0]);
}

struct notification notifier_send(struct notifier *notifier, const struct text *paths) {
    if (!notifier->pid)
        start(notifier);
    if (notifier->pid && send(notifier->socket, paths->data, paths->size, MSG_DONTWAIT | MSG_NOSIGNAL) > 0)
        notifier->sent++;
    return (struct notification){notifier->sent, now_ns() + PATIENCE};
}

void notifier_collect(struct notifier *notifier) {
    char answer;
    ssize_t size;
    while ((size = recv(notifier->socket, &answer, 1, MSG_DONTWAIT)) > 0)
        notifier->done++;
    if (size < 0 && errno == EAGAIN)
        return;
    pid_t pid = notifier->pid;
    notifier_stop(notifier);
    process_reap(pid);
}

int64_t notifier_quiet_time(const struct notifier *notifier, struct notification notification) {
    return notifier->done >= notification.ticket ? 0 : notification.deadline;
}

// The helper leaves when its socket closes. It may be waiting on this very process, so it is not waited for.
void notifier_stop(struct notifier *notifier) {
    if (notifier->pid)
        close(notifier->socket);
    notifier->pid = 0;
    notifier->done = notifier->sent;
}

// A change of the mtime alone is reported as a modification; one of both times would be an attribute's.
int notifier_main(void) {
    static const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_nsec = UTIME_NOW}};
    static char paths[128 * KIB];
    for (ssize_t size; (size = recv(STDIN_FILENO, paths, sizeof paths - 1, 0)) > 0;) {
        paths[size] = '\0';
        for (const char *path = paths; path < paths + size; path += strlen(path) + 1)
            utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
        if (send(STDIN_FILENO, "", 1, MSG_NOSIGNAL) < 0)
            break;
    }
    return 0;
}
