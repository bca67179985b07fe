#include "engine/device/target.h"

#include "engine/base/file.h"
#include "engine/base/paths.h"
#include "engine/device/cores.h"

#include <sys/stat.h>

static void add_program_identity(const char *path, struct text *out) {
    struct stat status = {0};
    stat(path, &status);
    text_printf(out, "%s %lld %lld\n", path, (long long)status.st_size, (long long)status.st_mtime);
}

static void set_identity(struct target *target) {
    SCOPED_TEXT text = {0};
    text_printf(&text, "%s\n%s\n", target->device->name, target->device->arch);
    words_join(&target->toolchain.compile, " ", &text);
    words_join(&target->toolchain.link, " ", &text);
    words_join(&target->toolchain.trusted_flags, " ", &text);
    add_program_identity(target->toolchain.compile.items[0], &text);
    for (size_t i = 0; i < target->toolchain.programs.count; i++)
        add_program_identity(target->toolchain.programs.items[i], &text);
    sha256_hex(text.data, text.size, target->identity);
}

char *target_cache_path(const struct target *target, const char *key, const char *suffix) {
    SCOPED_FREE char *directory = paths_cache();
    SCOPED_TEXT named = {0};
    char hash[SHA256_HEX];
    text_printf(&named, "%s%s", target->identity, key);
    sha256_hex(named.data, named.size, hash);
    directory_make(directory); // without a cache, all is made again for each job
    return format("%s/%.32s%s", directory, hash, suffix);
}

int target_open(struct target *target, const struct settings *settings, struct error *error) {
    *target = (struct target){.settings = settings, .device_count = 1, .lock.fd = -1};
    if (settings->target[0]
            ? device_for_target(settings->target, target->devices, error)
            : (target->device_count = device_select(settings->device, target->devices, error)) < 0)
        return -1;
    target->device = &target->devices[0];
    target->kind = target->device->kind;
    target->crowded = cores_are_too_few(target->device->visible);
    if (target->kind->toolchain(target->device, &target->toolchain, error) ||
        (!target->device->absent && lock_open(&target->lock, target->device, error)))
        return -1;
    set_identity(target);
    return 0;
}

void target_close(struct target *target) {
    toolchain_free(&target->toolchain);
    if (target->lock.hold != HOLD_EXCLUSIVE) // else it lasts until the process, and so its context, is gone
        close_scoped(&target->lock.fd);
}
