#include "engine/judge/probe.h"

#include "engine/base/file.h"
#include "engine/device/cores.h"
#include "engine/host/compile.h"
#include "engine/host/python.h"

// This also leaves the kit built and the peaks known, ahead of the first job.
static int prove(struct host *host, bool checkup, struct error *error) {
    struct compile operations = {.library_fd = -1};
    int status = (!checkup && compile_try_sandbox(host, error)) ||
                 compile_start_operations(&operations, host, error) ||
                 compile_finish_trusted(&operations, host, error) ||
                 ((checkup || !host->peaks.source) && host_occupy(host, operations.library_fd, error)) ||
                 (checkup && host_check_idle(host, error));
    compile_free(&operations);
    return status ? -1 : 0;
}

// Without the host's own paths, which mean nothing to whoever reads the mount.
static void add_flags(const struct words *words, size_t first, struct text *out) {
    for (size_t i = first; i < words->count; i++)
        if (same(words->items[i], path_name(words->items[i])))
            text_printf(out, " %s", words->items[i]);
}

static void describe_python(const struct host *host, cJSON *result) {
    struct error lack;
    SCOPED_JSON cJSON *python = python_find(host, &lack);
    json_set_clean(result, python ? "python" : "python_lack",
                   python ? json_string(python, "versions") : lack.text);
}

static void describe(const struct host *host, cJSON *result) {
    const struct toolchain *toolchain = &host->toolchain;
    SCOPED_TEXT command = {0};
    text_puts(&command, path_name(toolchain->compile.items[0]));
    add_flags(&toolchain->compile, 1, &command);
    text_printf(&command, " kernel%s", host->kind->suffixes[0]);
    add_flags(&toolchain->link, 0, &command);

    json_set_string(result, "kind", host->kind->name);
    json_set_clean(result, "name", host->device->name);
    json_set_string(result, "arch", host->device->arch);
    json_set(result, "gpu", cJSON_CreateBool(host->kind->gpu));
    json_set(result, "suffixes",
             cJSON_CreateStringArray(host->kind->suffixes, host->kind->suffixes[1] ? 2 : 1));
    json_set_string(result, "compile", command.data);
    json_set_string(result, "offered", toolchain->offered);
    json_set_number(result, "lanes", host->kind->gpu ? cores_lanes(host->device_count) : 1);
    describe_python(host, result);
    json_set(result, "peaks", peaks_to_json(&host->peaks));
    cJSON *devices = cJSON_AddArrayToObject(result, "devices");
    for (int i = 0; i < host->device_count; i++) {
        SCOPED_FREE char *numbered = format("%s:%d", host->kind->name, host->devices[i].ordinal);
        cJSON_AddItemToArray(devices, cJSON_CreateString(host->kind->gpu ? numbered : host->kind->name));
    }
}

cJSON *probe_host(const cJSON *job) {
    bool checkup = json_true(job, "checkup");
    cJSON *result = cJSON_CreateObject();
    struct host host;
    struct error error;
    int status = host_open(&host, job, &error);
    host.lock_lent = json_true(job, "device_held");
    if (status || prove(&host, checkup, &error))
        json_set_clean(result, "failure", error.text);
    else if (!checkup)
        describe(&host, result);
    host_close(&host);
    return result;
}
