#include "engine/build/cache.h"

#include "engine/base/file.h"
#include "engine/base/paths.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A file is named "VIEW-ENTRY", by two hashes. It holds the hash of its content, and then that content.
enum { VIEW_CHARACTERS = 16 };

static char *folder(void) {
    SCOPED_FREE char *root = paths_cache();
    return format("%s/builds", root);
}

struct cache cache_open(const struct target *target, const char *owner, const char *tools) {
    struct cache cache = {.quota = (size_t)(target->settings->limits[LIMIT_CACHE] * MIB)};
    SCOPED_FREE char *all_tools = format("%s %d %s", target->identity, target->settings->sandbox, tools);
    sha256_hex(owner, strlen(owner), cache.view);
    cache.view[VIEW_CHARACTERS] = '\0';
    sha256_hex(all_tools, strlen(all_tools), cache.tools);
    return cache;
}

static char *path_of(const struct cache *cache, const char *key) {
    SCOPED_FREE char *directory = folder();
    SCOPED_FREE char *whole_key = format("%s%s", cache->tools, key);
    char hash[SHA256_HEX];
    sha256_hex(whole_key, strlen(whole_key), hash);
    return format("%s/%s-%s", directory, cache->view, hash);
}

bool cache_load(const struct cache *cache, const char *key, struct text *out) {
    SCOPED_FREE char *path = path_of(cache, key);
    SCOPED_TEXT file = {0};
    char hash[SHA256_HEX];
    if (file_read(path, cache->quota, &file) || file.size < sizeof hash)
        return false;
    sha256_hex(file.data + sizeof hash, file.size - sizeof hash, hash);
    if (memcmp(hash, file.data, sizeof hash) != 0)
        return false;
    text_add(out, file.data + sizeof hash, file.size - sizeof hash);
    utimensat(AT_FDCWD, path, NULL, 0);
    return true;
}

// The hash shows a file that was left half written, so it needs no fsync and no rename.
void cache_store(struct cache *cache, const char *key, const struct text *entry) {
    SCOPED_FREE char *directory = folder();
    SCOPED_FREE char *path = path_of(cache, key);
    char hash[SHA256_HEX];
    if (sizeof hash + entry->size > cache->quota || directory_make(directory))
        return;
    sha256_hex(entry->data, entry->size, hash);
    if (!file_put(path, hash, sizeof hash))
        file_append(path, entry->data, entry->size);
    cache->grown = true;
}

struct kept_file {
    const char *name;
    int64_t used;
    size_t bytes;
};

static int newest_first(const void *left, const void *right) {
    const struct kept_file *a = left, *b = right;
    return (a->used < b->used) - (a->used > b->used);
}

void cache_close(struct cache *cache) {
    SCOPED_FREE char *directory = folder();
    SCOPED_FD int directory_fd = cache->grown ? open(directory, O_DIRECTORY | O_CLOEXEC) : -1;
    SCOPED_WORDS names = {0};
    if (directory_fd < 0 || directory_list(directory, &names) || !names.count)
        return;
    SCOPED_FREE struct kept_file *files = allocate(names.count * sizeof *files);
    for (size_t i = 0; i < names.count; i++) {
        struct stat status = {0};
        fstatat(directory_fd, names.items[i], &status, 0);
        files[i] = (struct kept_file){names.items[i], status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec,
                                      round_up((size_t)status.st_size, 4 * KIB)};
    }
    qsort(files, names.count, sizeof *files, newest_first);
    size_t own_bytes = 0, all_bytes = 0;
    for (const struct kept_file *file = files; file < files + names.count; file++) {
        bool own = starts_with(file->name, cache->view);
        own_bytes += own ? file->bytes : 0;
        if ((own && own_bytes > cache->quota) || (all_bytes += file->bytes) > CACHE_QUOTAS * cache->quota)
            unlinkat(directory_fd, file->name, 0);
    }
    cache->grown = false;
}
