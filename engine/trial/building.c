#include "engine/trial/building.h"

#include "engine/host/events.h"
#include "engine/host/phases.h"
#include "engine/job/source.h"

#include <string.h>
#include <sys/stat.h>

// This only names a failure: the build failed because those libraries are not in the sandbox.
static bool mentions_vendor_library(const char *message) {
    static const char *const names[] = {"cublas",  "cudnn",  "cufft", "cusparse", "cusolver", "hipblas",
                                        "rocblas", "miopen", "cblas", "gemm_'",   "mkl",      "dnnl"};
    const char *after_file = strstr(message, "error") ? strstr(message, "error") : message;
    for (size_t i = 0; i < COUNT(names); i++)
        if (strstr(after_file, names[i]))
            return true;
    return false;
}

static int explain_failed_build(struct trial *trial, struct warden_report report) {
    const char *file = trial->files->child->string;
    SCOPED_TEXT message = {0};
    if (report.news == WARDEN_SILENT)
        return FAIL_PHASE(trial, VERDICT_TIMEOUT, "build", "the compiler did not finish within %g s",
                          trial->host->settings.limits[LIMIT_BUILD]);
    if (report.news == WARDEN_LOST)
        return FAIL(&trial->reason, "the compiler's sandbox was killed from outside");
    if (report.news == WARDEN_EXITED || report.news == WARDEN_OVER_OUTPUT)
        compile_first_error(&trial->submission, &message);
    if (!message.size) {
        sandbox_explain(report, &trial->host->settings, &message);
        return FAIL_PHASE(trial, VERDICT_COMPILE_ERROR, "build", "the compiler %s", message.data);
    }
    if (trial->python)
        return FAIL_PHASE(trial, VERDICT_COMPILE_ERROR, "build", "%s", message.data);
    if (strstr(message.data, "required symbol"))
        return FAIL_PHASE(
            trial, VERDICT_COMPILE_ERROR, "build",
            "%s does not define solve: include \"problem.h\" and define void solve(const struct problem *p)",
            file);
    if (mentions_vendor_library(message.data))
        return FAIL_CHECK(trial, CHECK_LIBRARY,
                          "vendor libraries are not available, so write the kernel itself: %s", message.data);
    bool placed = !starts_with(message.data, "undefined reference");
    return FAIL_PHASE(trial, VERDICT_COMPILE_ERROR, "build", "%s%s%s", placed ? "" : file, placed ? "" : ": ",
                      message.data);
}

static int start_submission(struct trial *trial, const cJSON *job) {
    const struct host *host = trial->host;
    if (!trial->python)
        return compile_start_submission(&trial->submission, host, &trial->problem, trial->files,
                                        json_string(job, "owner"), &trial->reason);
    const struct workload *workload = problem_workload(&trial->problem, host->kind->gpu);
    SCOPED_JSON cJSON *description = cJSON_CreateObject();
    cJSON *shapes = cJSON_AddArrayToObject(description, "shapes");
    for (int i = 0; i < workload->shape_count; i++)
        cJSON_AddItemToArray(shapes, shape_to_json(&trial->problem, &workload->shapes[i]));
    json_set(description, "problem", problem_public_json(&trial->problem));
    json_set(description, "files", cJSON_Duplicate(trial->files, true));
    json_set_string(description, "binding", json_string(job, "problem_binding"));
    json_set_number(description, "seed", json_get(job, "python_seed") ? json_number(job, "python_seed") : 42);
    return compile_start_python(&trial->submission, host, trial->python, trial->files, description,
                                &trial->reason);
}

static int check_build(struct trial *trial, struct warden_report report) {
    if (report.news == WARDEN_EXITED && report.value == 0)
        return 0;
    explain_failed_build(trial, report);
    trial->killed = compile_was_killed(&trial->submission, report);
    // A fence may be part of a comment, so it is named only once the build has failed.
    int fence = source_fence_line(trial->files->child->valuestring);
    if (fence && trial->verdict == VERDICT_COMPILE_ERROR)
        error_format(&trial->reason, "%.800s; line %d is a Markdown fence: save only the code inside it",
                     trial->reason.text, fence);
    return -1;
}

int building_start_problem(struct trial *trial) {
    if (compile_start_operations(&trial->operations, trial->host, &trial->reason))
        return -1;
    return trial->problem.derived ? 0
                                  : compile_start_problem(&trial->reference, trial->host, &trial->problem,
                                                          trial->problem_code, &trial->reason);
}

int building_finish_problem(struct trial *trial) {
    return compile_finish_trusted(&trial->operations, trial->host, &trial->reason)
               ? -1
               : compile_finish_trusted(&trial->reference, trial->host, &trial->reason);
}

int building_start(struct trial *trial, const cJSON *job) {
    trial->build_start = calendar_ns();
    trial->submission.with_lines = trial->kind == TRIAL_SANITIZED;
    return start_submission(trial, job) ? -1 : building_start_problem(trial);
}

// The judge may have been starting up when the compiler ended, but the library's time tells when that was.
static int64_t build_end(const struct trial *trial, bool built) {
    struct stat library;
    int64_t written = built && !trial->python && !fstat(trial->submission.library_fd, &library)
                          ? library.st_mtim.tv_sec * SECOND + library.st_mtim.tv_nsec
                          : 0;
    return written > trial->build_start ? written : calendar_ns();
}

int building_finish(struct trial *trial) {
    struct warden_report report;
    if (compile_finish(&trial->submission, &report, &trial->reason))
        return -1;
    bool built = report.news == WARDEN_EXITED && report.value == 0;
    int64_t end = build_end(trial, built);
    phases_move(PHASE_BUILD, PHASE_START, calendar_ns() - end);
    events_log("build: %s in %.2f s%s\n", built ? "done" : "failed",
               (double)(end - trial->build_start) / SECOND,
               trial->submission.cached ? ", from the cache" : "");
    compile_log_output(&trial->submission);
    return building_finish_problem(trial) ? -1 : check_build(trial, report);
}

int building_alone(struct trial *trial, const cJSON *job) {
    struct warden_report report;
    if (start_submission(trial, job) || compile_finish(&trial->submission, &report, &trial->reason))
        return -1;
    return check_build(trial, report);
}
