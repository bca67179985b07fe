#include "engine/store/syncer.h"

#include "engine/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

// Past this, one sync of the filesystem is quicker, and a flood of saves cannot build a backlog.
enum { MOST_ONE_BY_ONE = 16 };

static int sync_with_parents(const char *path, const char *top) {
    SCOPED_FREE char *above = format("%s", path);
    int status = directory_sync(path);
    while (!status && strlen(above) > strlen(top)) {
        *strrchr(above, '/') = '\0';
        status = file_sync(above);
    }
    return status == -ENOENT ? 0 : status; // it was never made, or has been pruned
}

static int sync_batch(const struct words *paths, const char *top) {
    int status = 0;
    if (paths->count > MOST_ONE_BY_ONE) {
        SCOPED_FD int fd = open(top, O_RDONLY | O_CLOEXEC);
        return fd < 0 || syncfs(fd) ? -errno : 0;
    }
    for (size_t i = 0; i < paths->count; i++) {
        bool repeated = words_find(paths, paths->items[i]) < (int)i;
        int own = repeated ? 0 : sync_with_parents(paths->items[i], top);
        status = own ? own : status;
    }
    return status;
}

static void *work(void *context) {
    struct syncer *syncer = context;
    pthread_mutex_lock(&syncer->mutex);
    while (syncer->running || syncer->paths.count) {
        SCOPED_WORDS batch = syncer->paths;
        uint64_t ticket = syncer->asked;
        syncer->paths = (struct words){0};
        if (!batch.count) {
            pthread_cond_wait(&syncer->work, &syncer->mutex);
            continue;
        }
        pthread_mutex_unlock(&syncer->mutex);
        int status = sync_batch(&batch, syncer->top);
        pthread_mutex_lock(&syncer->mutex);
        syncer->done = ticket;
        syncer->failure = status ? status : syncer->failure;
        eventfd_write(syncer->wake, 1);
    }
    pthread_mutex_unlock(&syncer->mutex);
    return NULL;
}

int syncer_start(struct syncer *syncer, const char *top, struct error *error) {
    *syncer = (struct syncer){.top = top,
                              .wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                              .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .work = PTHREAD_COND_INITIALIZER,
                              .running = true};
    int failure = syncer->wake < 0 ? errno : pthread_create(&syncer->thread, NULL, work, syncer);
    if (!failure)
        return 0;
    close_scoped(&syncer->wake);
    syncer->running = false;
    return FAIL(error, "cannot start a thread: %s", strerror(failure));
}

uint64_t syncer_ask(struct syncer *syncer, const char *path) {
    pthread_mutex_lock(&syncer->mutex);
    words_add(&syncer->paths, path);
    uint64_t ticket = ++syncer->asked;
    pthread_cond_signal(&syncer->work);
    pthread_mutex_unlock(&syncer->mutex);
    return ticket;
}

int syncer_collect(struct syncer *syncer) {
    eventfd_t batches;
    if (syncer->reached == syncer->asked)
        return 0;
    pthread_mutex_lock(&syncer->mutex);
    eventfd_read(syncer->wake, &batches);
    int failure = syncer->failure;
    syncer->failure = 0;
    syncer->reached = syncer->done;
    syncer->spoiled = failure ? syncer->done : syncer->spoiled;
    pthread_mutex_unlock(&syncer->mutex);
    return failure;
}

void syncer_stop(struct syncer *syncer) {
    if (!syncer->running)
        return;
    pthread_mutex_lock(&syncer->mutex);
    syncer->running = false;
    pthread_cond_signal(&syncer->work);
    pthread_mutex_unlock(&syncer->mutex);
    pthread_join(syncer->thread, NULL);
    close_scoped(&syncer->wake);
}
