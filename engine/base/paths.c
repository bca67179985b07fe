#include "engine/base/paths.h"

#include "engine/base/file.h"

#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *own_directory(void) {
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path - 1);
    path[length > 0 ? length : 0] = '\0';
    return path_parent(path);
}

char *paths_program(const char *name) {
    SCOPED_FREE char *directory = own_directory();
    return format("%s/%s", directory, name);
}

// Installed data is kept in share/, since a sandbox shows the bin/, lib/ and libexec/ of a prefix. It can
// hide this copy's problems there, but not those of another copy on the same host.
char *paths_data(const char *relative) {
    SCOPED_FREE char *directory = own_directory();
    SCOPED_FREE char *top = path_parent(directory);
    if (same(path_name(top), "libexec") && same(path_name(directory), "kernalinfs"))
        return format("%.*sshare/kernalinfs/%s", (int)(path_name(top) - top), top, relative);
    return format("%s/%s", top, relative);
}

static char *user_directory(const char *variable, const char *under_home) {
    const char *chosen = getenv(variable), *home = getenv("HOME");
    if (chosen && chosen[0] == '/')
        return format("%s/kernalinfs", chosen);
    if (!home || home[0] != '/') {
        const struct passwd *user = getpwuid(geteuid());
        home = user ? user->pw_dir : "";
    }
    return format("%s/%s/kernalinfs", home, under_home);
}

char *paths_default_state(void) {
    return user_directory("XDG_STATE_HOME", ".local/state");
}

char *paths_cache(void) {
    return user_directory("XDG_CACHE_HOME", ".cache");
}

char *paths_search(const char *program) {
    const char *path = getenv("PATH");
    SCOPED_FREE char *list = format("%s", path ? path : "/usr/bin:/bin");
    char *rest = list;
    for (char *directory; (directory = strsep(&rest, ":"));) {
        char *candidate = format("%s/%s", directory, program);
        if (directory[0] == '/' && access(candidate, X_OK) == 0)
            return candidate;
        free(candidate);
    }
    return NULL;
}

const char *paths_temporary(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && chosen[0] == '/' ? chosen : "/tmp";
}
