#include "engine/host/compile.h"

#include "engine/base/file.h"
#include "engine/base/paths.h"
#include "engine/device/cores.h"
#include "engine/host/build_cache.h"
#include "engine/host/events.h"
#include "engine/host/python.h"
#include "engine/host/resources.h"
#include "engine/host/toolbox.h"
#include "engine/job/source.h"
#include "engine/problem/header.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define LIBRARY "kernalinfs-built.so"
#define HIP_MAPPING "/hip-on-cuda"
#define TRUSTED_LIMIT (600 * SECOND)

// The compiler sees one file under a fixed name, so no user's name meets a shell or an option parser.
static char *unit_name(const struct host *host) {
    return format("kernalinfs-unit%s", host->kind->suffixes[0]);
}

// `extra` goes between the toolchain's flags and the file names.
static int plan_build(struct compile *compile, const struct host *host, struct sandbox_plan *plan,
                      const struct words *extra, struct error *error) {
    compile->library_fd = file_in_memory("", 0);
    if (compile->library_fd < 0)
        return FAIL(error, "cannot hold a library in memory: %s", strerror(-compile->library_fd));
    plan->settings = &host->settings;
    plan->kept = LIBRARY;
    plan->kept_fd = compile->library_fd;
    words_extend(&plan->command, &host->toolchain.compile);
    words_extend(&plan->command, extra);
    WORDS_ADD(&plan->command, "-o", LIBRARY);
    words_take(&plan->command, unit_name(host));
    words_extend(&plan->command, &host->toolchain.link);
    return 0;
}

// The compiler inherits the cores that this thread has at that moment.
static int start(struct compile *compile, const struct host *host, const struct sandbox_plan *plan,
                 struct error *error) {
    cpu_set_t own, theirs;
    bool known = host->kind->gpu && !sched_getaffinity(0, sizeof own, &own);
    theirs = known ? own : (cpu_set_t){0};
    bool narrowed = known && cores_for_builds(&theirs) && !sched_setaffinity(0, sizeof theirs, &theirs);
    compile->report.news = WARDEN_SILENT;
    int status = sandbox_start(&compile->sandbox, plan, error);
    if (narrowed)
        sched_setaffinity(0, sizeof own, &own);
    return status;
}

static int read_kit(cJSON *files, struct error *error) {
    SCOPED_FREE char *directory = paths_data("engine/kit");
    SCOPED_WORDS names = {0};
    int status = directory_list(directory, &names);
    for (size_t i = 0; !status && i < names.count; i++) {
        SCOPED_FREE char *path = format("%s/%s", directory, names.items[i]);
        SCOPED_TEXT text = {0};
        if (names.items[i][0] != '.' && !(status = file_read(path, MIB, &text)))
            json_set_string(files, names.items[i], text.data);
    }
    return status ? FAIL(error, "cannot read the kit in '%s': %s", directory, strerror(-status)) : 0;
}

static int start_trusted(struct compile *compile, const struct host *host, const char *unit,
                         struct error *error) {
    SCOPED_JSON cJSON *files = cJSON_CreateObject();
    SCOPED_FREE char *name = unit_name(host);
    SCOPED_TEXT key = {0};
    if (read_kit(files, error))
        return -1;
    json_set_string(files, name, unit);
    json_print(files, false, &key);
    compile->cache_path = host_cache_path(host, key.data, ".so");
    compile->library_fd = open(compile->cache_path, O_RDONLY | O_CLOEXEC);
    if (compile->library_fd >= 0)
        return 0;
    struct sandbox_plan plan = {.files = files};
    toolbox_set_path(host, &(struct words){0}, &plan);
    compile->deadline = now_ns() + TRUSTED_LIMIT;
    int status = plan_build(compile, host, &plan, &host->toolchain.trusted_flags, error)
                     ? -1
                     : start(compile, host, &plan, error);
    sandbox_plan_free(&plan);
    return status;
}

int compile_start_operations(struct compile *compile, const struct host *host, struct error *error) {
    return start_trusted(compile, host, "#include \"operations.c\"\n", error);
}

int compile_start_problem(struct compile *compile, const struct host *host, const struct problem *problem,
                          const char *code, struct error *error) {
    SCOPED_TEXT unit = {0};
    header_kit_unit(problem, code, &unit);
    return start_trusted(compile, host, unit.data, error);
}

bool compile_runs(const struct compile *compile) {
    return compile->sandbox.pid && compile->report.news == WARDEN_SILENT;
}

bool compile_await(struct compile *compile, int64_t patience) {
    if (compile_runs(compile))
        compile->report = sandbox_wait(&compile->sandbox, now_ns() + patience);
    return !compile_runs(compile) || now_ns() >= compile->deadline;
}

int compile_finish(struct compile *compile, struct warden_report *report, struct error *error) {
    int status = compile_runs(compile)
                     ? events_await(&compile->sandbox, compile->deadline, &compile->report, error)
                     : 0;
    *report = compile->report;
    sandbox_stop(&compile->sandbox);
    fcntl(compile->library_fd, F_ADD_SEALS,
          F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW); // the runner gets it too
    return status;
}

void compile_log_output(struct compile *compile) {
    struct sandbox rest = {0};
    compile->kernels = cJSON_CreateArray();
    resources_parse(text_string(&compile->sandbox.output), compile->kernels, &rest.output);
    size_t unkept = compile->sandbox.output_size > SANDBOX_KEPT_OUTPUT
                        ? compile->sandbox.output_size - SANDBOX_KEPT_OUTPUT
                        : 0;
    rest.output_size = rest.output.size + unkept;
    events_log_output("the compiler said", "compiler| ", &rest);
    text_free(&rest.output);
}

static int finish_or_explain(struct compile *compile, const struct host *host, const char *failure,
                             struct error *error) {
    struct warden_report report;
    SCOPED_TEXT why = {0};
    if (compile_finish(compile, &report, error))
        return -1;
    if (report.news == WARDEN_EXITED && report.value == 0)
        return 0;
    compile_first_error(compile, &why);
    if (!why.size) {
        text_puts(&why, "the compiler ");
        sandbox_explain(report, &host->settings, &why);
    }
    events_log_output("the compiler said", "compiler| ", &compile->sandbox);
    return FAIL(error, "%s: %s", failure, why.data);
}

int compile_finish_trusted(struct compile *compile, const struct host *host, struct error *error) {
    SCOPED_TEXT library = {0};
    if (!compile->sandbox.pid)
        return 0;
    if (finish_or_explain(compile, host, "the judge's own device code did not build", error))
        return -1;
    if (lseek(compile->library_fd, 0, SEEK_SET) == 0 &&
        !file_read_fd(compile->library_fd, SIZE_MAX - 1, &library))
        file_replace(compile->cache_path, library.data, library.size);
    return 0;
}

static struct sandbox_plan plan_for_submission(const struct host *host) {
    struct sandbox_plan plan = {.isolated = host->settings.sandbox, .settings = &host->settings};
    SCOPED_WORDS prefixes = {0};
    toolbox_show_tools(host, &prefixes, &plan);
    toolbox_hide_vendor_libraries(&prefixes, &plan);
    toolbox_hide_secrets(host, &plan);
    toolbox_set_path(host, &(struct words){0}, &plan);
    return plan;
}

static int64_t build_deadline(const struct host *host) {
    return now_ns() + (int64_t)(host->settings.limits[LIMIT_BUILD] * SECOND);
}

// The #line puts the user's name on messages. The file is there under that name too, for their quotations.
static void add_unit(cJSON *files, const struct host *host) {
    const cJSON *kernel = files->child;
    SCOPED_FREE char *name = unit_name(host);
    SCOPED_TEXT shown = {0};
    SCOPED_TEXT unit = {0};
    text_add_clean(&shown, kernel->string, strlen(kernel->string));
    text_puts(&unit, "#line 1 \"");
    for (const char *at = shown.data; *at; at++)
        text_printf(&unit, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    text_printf(&unit, "\"\n%s\n", skip_bom(kernel->valuestring));
    json_set_string(files, name, unit.data);
}

bool compile_maps_hip(const struct host *host, const cJSON *files) {
    return host->kind == &cuda_kind && files && files->child &&
           strcasecmp(source_suffix(files->child->string), ".hip") == 0;
}

static void add_hip_mapping(struct sandbox_plan *plan, struct words *flags) {
    SCOPED_FREE char *headers = paths_data("engine/hip-on-cuda");
    sandbox_show_as(plan, headers, HIP_MAPPING);
    WORDS_ADD(flags, "-D__HIP_PLATFORM_NVIDIA__", "-I", plan->isolated ? HIP_MAPPING : headers);
}

// Whose job it is counts too, or a quick build would tell one view what another has submitted.
static bool take_from_cache(struct compile *compile, const struct host *host, const struct sandbox_plan *plan,
                            const char *owner) {
    SCOPED_TEXT key = {0};
    text_printf(&key, "%s\n%d\n", owner, plan->isolated);
    for (int limit = 0; limit < LIMIT_COUNT; limit++)
        text_printf(&key, "%g ", host->settings.limits[limit]);
    words_join(&plan->command, " ", &key);
    json_print(plan->files, false, &key);
    compile->cache_path = host_cache_path(host, key.data, BUILD_CACHE_SUFFIX);
    compile->cached = build_cache_load(compile->cache_path, compile->library_fd, &compile->sandbox.output);
    compile->report = (struct warden_report){WARDEN_EXITED, 0};
    return compile->cached;
}

int compile_start_submission(struct compile *compile, const struct host *host, const struct problem *problem,
                             const cJSON *files, const char *owner, struct error *error) {
    SCOPED_JSON cJSON *all = cJSON_Duplicate(files, true);
    SCOPED_TEXT header = {0};
    SCOPED_WORDS flags = {0};
    if (header_for_kernels(problem, &header, error))
        return -1;
    add_unit(all, host);
    json_set_string(all, "problem.h", header.data);
    words_extend(&flags, &host->toolchain.kernel_flags);
    WORDS_ADD(&flags, "-I.", "-Xlinker", "--require-defined=solve");
    if (compile->with_lines)
        words_add(&flags, "-lineinfo");
    struct sandbox_plan plan = plan_for_submission(host);
    plan.files = all;
    if (compile_maps_hip(host, files))
        add_hip_mapping(&plan, &flags);
    compile->deadline = build_deadline(host);
    int status = plan_build(compile, host, &plan, &flags, error);
    if (!status && !take_from_cache(compile, host, &plan, owner))
        status = start(compile, host, &plan, error);
    sandbox_plan_free(&plan);
    return status;
}

void compile_keep(const struct compile *compile) {
    if (compile->cache_path && !compile->cached && compile->report.news == WARDEN_EXITED &&
        !compile->report.value)
        build_cache_store(compile->cache_path, compile->library_fd, &compile->sandbox.output);
}

int compile_start_python(struct compile *compile, const struct host *host, const cJSON *python,
                         const cJSON *files, const cJSON *description, struct error *error) {
    SCOPED_TEXT text = {0};
    json_print(description, false, &text);
    compile->library_fd = file_in_memory(text.data, text.size);
    if (compile->library_fd < 0)
        return FAIL(error, "cannot hold the job in memory: %s", strerror(-compile->library_fd));
    struct sandbox_plan plan = {
        .isolated = host->settings.sandbox, .settings = &host->settings, .files = files};
    python_plan(host, python, "syntax.py", &plan);
    words_add(&plan.command, files->child->string);
    compile->deadline = build_deadline(host);
    int status = start(compile, host, &plan, error);
    sandbox_plan_free(&plan);
    return status;
}

int compile_try_sandbox(const struct host *host, struct error *error) {
    struct compile compile = {.library_fd = -1, .deadline = now_ns() + TRUSTED_LIMIT};
    struct sandbox_plan plan = plan_for_submission(host);
    WORDS_ADD(&plan.command, host->toolchain.compile.items[0], "--version");
    int status = start(&compile, host, &plan, error) ||
                         finish_or_explain(&compile, host, "the compiler does not run in the sandbox", error)
                     ? -1
                     : 0;
    sandbox_plan_free(&plan);
    compile_free(&compile);
    return status;
}

// Lines that quote the source are indented; the compilers' own are not.
void compile_first_error(const struct compile *compile, struct text *out) {
    static const char *const marks[] = {
        "error: ", "Error: ", "error   :", "fatal   :", "error #", "undefined reference", "required symbol"};
    SCOPED_FREE char *copy = format("%s", text_string(&compile->sandbox.output));
    char *rest = copy;
    for (const char *line; (line = strsep(&rest, "\n"));)
        for (size_t i = 0; line[0] != ' ' && i < COUNT(marks); i++)
            if (strstr(line, marks[i])) {
                text_printf(out, "%.400s",
                            strstr(line, "undefined reference") ? strstr(line, "undefined reference") : line);
                return;
            }
}

bool compile_was_killed(const struct compile *compile, struct warden_report report) {
    const char *said = text_string(&compile->sandbox.output);
    return (report.news == WARDEN_KILLED && report.value == SIGKILL) ||
           (report.news == WARDEN_EXITED && (strstr(said, "Killed") || strstr(said, "signal 9")));
}

void compile_free(struct compile *compile) {
    sandbox_free(&compile->sandbox);
    close_scoped(&compile->library_fd);
    free(compile->cache_path);
    cJSON_Delete(compile->kernels);
    *compile = (struct compile){.library_fd = -1};
}
