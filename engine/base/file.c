#include "engine/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int file_read_fd(int fd, size_t limit, struct text *out) {
    char block[65536];
    text_add(out, "", 0);
    for (size_t total = 0; total <= limit;) {
        ssize_t size = TEMP_FAILURE_RETRY(read(fd, block, sizeof block));
        if (size <= 0)
            return size ? -errno : 0;
        text_add(out, block, (size_t)size);
        total += (size_t)size;
    }
    return -EFBIG;
}

int file_read(const char *path, size_t limit, struct text *out) {
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? -errno : file_read_fd(fd, limit, out);
}

int file_write_fd(int fd, const void *bytes, size_t size) {
    for (size_t at = 0; at < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + at, size - at));
        if (written < 0)
            return -errno;
        at += (size_t)written;
    }
    return 0;
}

int file_append(const char *path, const void *bytes, size_t size) {
    SCOPED_FD int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return fd < 0 ? -errno : file_write_fd(fd, bytes, size);
}

int file_put(const char *path, const void *bytes, size_t size) {
    SCOPED_FD int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return fd < 0 ? -errno : file_write_fd(fd, bytes, size);
}

int file_read_at(int fd, uint64_t offset, size_t size, struct text *out) {
    text_reserve(out, size);
    ssize_t got = TEMP_FAILURE_RETRY(pread(fd, out->data + out->size, size, (off_t)offset));
    out->size += got > 0 ? (size_t)got : 0;
    out->data[out->size] = '\0';
    return got < 0 ? -errno : 0;
}

int file_read_whole(int fd, size_t limit, struct text *out) {
    return lseek(fd, 0, SEEK_SET) ? -errno : file_read_fd(fd, limit, out);
}

int file_read_part(const char *path, uint64_t offset, size_t size, struct text *out) {
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? -errno : file_read_at(fd, offset, size, out);
}

int file_write_at(int fd, uint64_t offset, const void *bytes, size_t size) {
    for (size_t at = 0; at < size;) {
        ssize_t written =
            TEMP_FAILURE_RETRY(pwrite(fd, (const char *)bytes + at, size - at, (off_t)(offset + at)));
        if (written < 0)
            return -errno;
        at += (size_t)written;
    }
    return 0;
}

int file_write_part(const char *path, uint64_t offset, const void *bytes, size_t size) {
    SCOPED_FD int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return fd < 0 ? -errno : file_write_at(fd, offset, bytes, size);
}

int file_replace(const char *path, const void *bytes, size_t size) {
    SCOPED_FREE char *parent = path_parent(path);
    SCOPED_FREE char *temporary = format("%s/.new-XXXXXX", parent);
    SCOPED_FD int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return -errno;
    int status = file_write_fd(fd, bytes, size);
    if (!status && (fsync(fd) || rename(temporary, path)))
        status = -errno;
    if (status)
        unlink(temporary);
    return status;
}

int file_sync(const char *path) {
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 || fsync(fd) ? -errno : 0;
}

int file_in_memory(const void *bytes, size_t size) {
    int fd = memfd_create("kernalinfs", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -errno;
    int status = file_write_fd(fd, bytes, size);
    if (status) {
        close(fd);
        return status;
    }
    lseek(fd, 0, SEEK_SET);
    return fd;
}

int file_seal(int fd) {
    return fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW) ? -errno : 0;
}

int directory_make(const char *path) {
    if (mkdir(path, 0700) == 0)
        return 0;
    SCOPED_FREE char *partial = format("%s/", path);
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, 0700) && errno != EEXIST)
            return -errno;
        *slash = '/';
    }
    return access(partial, X_OK) ? -errno : 0;
}

int directory_list(const char *path, struct words *names) {
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        return -errno;
    for (int i = 0; i < count; i++) {
        if (!same(entries[i]->d_name, ".") && !same(entries[i]->d_name, ".."))
            words_add(names, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return 0;
}

static int remove_entry(const char *path, const struct stat *stat, int type, struct FTW *walk) {
    (void)stat, (void)type, (void)walk;
    return remove(path);
}

int directory_remove(const char *path) {
    return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) ? -errno : 0;
}

static int sync_entry(const char *path, const struct stat *stat, int type, struct FTW *walk) {
    (void)stat, (void)type, (void)walk;
    return -file_sync(path);
}

int directory_sync(const char *path) {
    int status = nftw(path, sync_entry, 16, FTW_DEPTH | FTW_PHYS);
    return status < 0 ? -errno : -status;
}

bool path_within(const char *path, const char *directory) {
    size_t length = same(directory, "/") ? 0 : strlen(directory);
    return strncmp(path, directory, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_parent(const char *path) {
    const char *slash = strrchr(path, '/');
    return !slash ? format(".") : slash == path ? format("/") : format("%.*s", (int)(slash - path), path);
}
