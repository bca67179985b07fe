#include "engine/problem/scan.h"

#include "engine/problem/catalog.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// A program that keeps a file open for good must not keep its problem as it was for good.
#define WRITER_PATIENCE (5 * SECOND)

struct look {
    struct watcher *watcher;
    struct text seen;
    bool unclosed, forbidden;
};

static void look_at_file(struct look *look, const char *folder, const char *name) {
    SCOPED_FREE char *path = watcher_follow(look->watcher, folder, name, true);
    struct stat status;
    if (!path || stat(path, &status)) {
        look->forbidden |= errno == EDEADLK;
        text_printf(&look->seen, "%s: %d\n", name, errno);
        return;
    }
    int64_t changed = status.st_ctim.tv_sec * SECOND + status.st_ctim.tv_nsec;
    text_printf(&look->seen, "%s %s %llu %lld %lld\n", name, path, (unsigned long long)status.st_ino,
                (long long)status.st_size, (long long)changed);
    look->unclosed |=
        llabs(calendar_ns() - changed) < WRITER_PATIENCE && watcher_has_writer(look->watcher, path);
}

static void look_at_starters(struct look *look, const char *folder) {
    SCOPED_FREE char *starters = watcher_follow(look->watcher, folder, "starter", false);
    SCOPED_WORDS names = {0};
    if (starters)
        watcher_list(look->watcher, starters, &names);
    else
        look->forbidden |= errno == EDEADLK;
    for (size_t i = 0; i < names.count; i++)
        if (catalog_is_starter(names.items[i]))
            look_at_file(look, starters, names.items[i]);
}

// Fails with -EDEADLK if the folder must not be read.
static int look_at_folder(struct watcher *watcher, const char *folder, struct scanned *scanned) {
    static const char *const files[] = {"problem.json", "problem.c", "statement.md", "binding.py",
                                        "reference.py"};
    struct look look = {.watcher = watcher};
    for (size_t i = 0; i < COUNT(files); i++)
        look_at_file(&look, folder, files[i]);
    look_at_starters(&look, folder);
    sha256_hex(look.seen.data, look.seen.size, scanned->fingerprint);
    scanned->unclosed = look.unclosed;
    text_free(&look.seen);
    return look.forbidden ? -EDEADLK : 0;
}

bool scan_is_current(const struct scanned *scanned, struct watcher *watcher) {
    struct scanned again;
    return !look_at_folder(watcher, scanned->folder, &again) && same(again.fingerprint, scanned->fingerprint);
}

const struct scanned *scan_find(const struct scan *scan, const char *name) {
    for (size_t i = 0; i < scan->count; i++)
        if (same(scan->found[i].name, name))
            return &scan->found[i];
    return NULL;
}

static void scan_one(struct scan *scan, struct watcher *watcher, const char *directory, const char *name) {
    SCOPED_FREE char *folder = watcher_follow(watcher, directory, name, false);
    struct stat status;
    if (folder ? stat(folder, &status) || !S_ISDIR(status.st_mode) : errno != EDEADLK)
        return;
    struct scanned scanned = {.name = format("%s", name), .fingerprint = "forbidden"};
    if (folder && !look_at_folder(watcher, folder, &scanned))
        scanned.folder = format("%s", folder);
    scan->found = grow(scan->found, scan->count, sizeof scanned);
    scan->found[scan->count++] = scanned;
}

static void look_at_directory(struct scan *scan, struct watcher *watcher, const char *given) {
    SCOPED_FREE char *directory = watcher_follow(watcher, "/", given, false);
    SCOPED_WORDS names = {0};
    int status = directory ? watcher_list(watcher, directory, &names) : -errno;
    if (status || !directory) {
        words_take(&scan->complaints,
                   format("directory '%s': %s", given,
                          status == -EDEADLK ? "it leads into the mount" : strerror(-status)));
        return;
    }
    words_add(&scan->directories, directory);
    for (size_t i = 0; i < names.count; i++)
        if (names.items[i][0] != '.' && !scan_find(scan, names.items[i]))
            scan_one(scan, watcher, directory, names.items[i]);
}

void scan_folders(struct scan *scan, struct watcher *watcher, const struct words *directories) {
    *scan = (struct scan){0};
    watcher_drain(watcher);
    watcher_begin(watcher);
    for (size_t i = directories->count; i-- > 0;)
        look_at_directory(scan, watcher, directories->items[i]);
    watcher_end(watcher);
}

void scan_free(struct scan *scan) {
    for (size_t i = 0; i < scan->count; i++) {
        free(scan->found[i].name);
        free(scan->found[i].folder);
    }
    free(scan->found);
    words_free(&scan->directories);
    words_free(&scan->complaints);
}
