// Whole files and directories. Each function returns 0 (or a descriptor), or a negative errno.
#pragma once

#include "engine/base/text.h"

// Appends what is left of `fd`. Stops with -EFBIG once more than `limit` bytes have been read.
int file_read_fd(int fd, size_t limit, struct text *out);
int file_read(const char *path, size_t limit, struct text *out);
int file_read_whole(int fd, size_t limit, struct text *out); // from its start, wherever it stands
int file_write_fd(int fd, const void *bytes, size_t size);
int file_append(const char *path, const void *bytes, size_t size);
int file_put(const char *path, const void *bytes, size_t size); // as its whole content
// Appends up to `size` bytes from `offset`; fewer at the end of the file.
int file_read_at(int fd, uint64_t offset, size_t size, struct text *out);
int file_read_part(const char *path, uint64_t offset, size_t size, struct text *out);
int file_write_at(int fd, uint64_t offset, const void *bytes, size_t size);
// Makes the file if need be. A write within one page is whole or absent, however the process dies.
int file_write_part(const char *path, uint64_t offset, const void *bytes, size_t size);
// Replaces `path` in one step, with its content on disk first. file_sync its directory to keep the name too.
int file_replace(const char *path, const void *bytes, size_t size);
int file_sync(const char *path);
// A file in memory, positioned at its start.
int file_in_memory(const void *bytes, size_t size);
int file_seal(int fd); // such a file, so that whoever is given it cannot change it

int directory_make(const char *path);                      // with its parents, readable by the owner alone
int directory_list(const char *path, struct words *names); // sorted
int directory_remove(const char *path);                    // with all that it holds
int directory_sync(const char *path);                      // likewise
// Whether `path` is `directory` or lies under it. Both are absolute and resolved.
bool path_within(const char *path, const char *directory);
const char *path_name(const char *path); // the last component
char *path_parent(const char *path);
