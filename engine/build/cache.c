#include "engine/build/cache.h"

#include "engine/base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A file holds what the compiler said, a NUL, and the library.
enum { MOST_BUILDS = 256 };
#define LARGEST_BUILD (4 * MIB)

bool build_cache_load(const char *path, int library_fd, struct text *said) {
    SCOPED_TEXT whole = {0};
    size_t start = file_read(path, LARGEST_BUILD, &whole) ? SIZE_MAX : strlen(whole.data) + 1;
    if (start >= whole.size || file_write_at(library_fd, 0, whole.data + start, whole.size - start))
        return false;
    text_puts(said, whole.data);
    utimensat(AT_FDCWD, path, NULL, 0);
    return true;
}

static void remove_oldest(const char *directory) {
    SCOPED_WORDS names = {0};
    SCOPED_FREE char *oldest = NULL;
    time_t oldest_time = 0;
    size_t count = 0;
    directory_list(directory, &names);
    for (size_t i = 0; i < names.count; i++) {
        SCOPED_FREE char *path = format("%s/%s", directory, names.items[i]);
        struct stat status;
        if (!ends_with(path, BUILD_CACHE_SUFFIX) || stat(path, &status) ||
            (count++ && status.st_mtime >= oldest_time))
            continue;
        free(oldest);
        oldest = format("%s", path);
        oldest_time = status.st_mtime;
    }
    if (oldest && count >= MOST_BUILDS)
        unlink(oldest);
}

void build_cache_store(const char *path, int library_fd, const struct text *said) {
    SCOPED_FREE char *directory = path_parent(path);
    SCOPED_TEXT whole = {0};
    struct stat status;
    text_add(&whole, text_string(said), strlen(text_string(said)) + 1);
    size_t start = whole.size;
    if (fstat(library_fd, &status) || start + (size_t)status.st_size > LARGEST_BUILD ||
        file_read_at(library_fd, 0, (size_t)status.st_size, &whole) ||
        whole.size != start + (size_t)status.st_size)
        return;
    remove_oldest(directory);
    file_replace(path, whole.data, whole.size);
}
