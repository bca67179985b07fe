#include "engine/build/python.h"

#include "engine/base/file.h"
#include "engine/build/interpreter.h"
#include "engine/build/standby.h"

#include <string.h>

static int find_tools(struct build *build) {
    const char *name = build->files->child->string;
    struct error lack;
    if (build->target->device->absent)
        return FAIL_BY(build->failure, CAUSE_LANGUAGE,
                       "cannot build '%s' for a target: Python compiles only as it runs", name);
    build->interpreter = interpreter_find(build->target, &lack);
    return build->interpreter
               ? 0
               : FAIL_BY(build->failure, CAUSE_LANGUAGE, "cannot run '%s': %s", name, lack.text);
}

// This is all that the shim is told.
static void describe_job(const struct build *build, struct text *out) {
    const struct plan *plan = build->plan;
    SCOPED_JSON cJSON *description = cJSON_CreateObject();
    cJSON *shapes = cJSON_AddArrayToObject(description, "shapes");
    for (int i = 0; i < plan->workload->shape_count; i++)
        cJSON_AddItemToArray(shapes, shape_to_json(plan->problem, &plan->workload->shapes[i]));
    json_set(description, "problem", problem_public_json(plan->problem));
    json_set(description, "files", cJSON_Duplicate(build->files, true));
    json_set_string(description, "binding", plan->job->problem_binding);
    json_set_number(description, "seed", plan->job->python_seed);
    json_print(description, false, out);
}

static int start_compiler(struct build *build) {
    const struct settings *settings = &build->plan->settings;
    struct error *error = &build->failure->reason;
    SCOPED_PLAN plan = {.isolated = settings->sandbox, .settings = settings, .files = build->files};
    SCOPED_TEXT job = {0};
    describe_job(build, &job);
    int fd = build->artifact.submission_fd = build->compiler.product_fd = file_in_memory(job.data, job.size);
    if (fd < 0)
        return FAIL(error, "cannot hold the job in memory: %s", strerror(-fd));
    interpreter_plan(build->target, build->interpreter, "syntax.py", &plan);
    words_add(&plan.command, build->files->child->string);
    return compiler_start(&build->compiler, build->target, &plan, settings->limits[LIMIT_BUILD], error);
}

// Importing PyTorch takes seconds, and needs no device.
static int plan_runner(struct build *build) {
    struct artifact *artifact = &build->artifact;
    artifact->command =
        interpreter_command(build->target, &build->plan->settings, build->interpreter, "runner.py");
    standby_take_runner(build->interpreter, &artifact->runner);
    return runner_spawn(&artifact->runner, &artifact->command, &build->failure->reason);
}

static int explain_error(struct build *build, enum compiler_error error, const char *line) {
    (void)error;
    return FAIL_BY(build->failure, CAUSE_BUILD_ERROR, "%s", line);
}

const struct language python_language = {
    .suffix = ".py",
    .traits = {.returns_results = true, .compiles_late = true, .interpreted = true, .has_libraries = true},
    .find_tools = find_tools,
    .start_compiler = start_compiler,
    .plan_runner = plan_runner,
    .explain_error = explain_error,
};
