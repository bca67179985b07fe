// Builds one shared library for the host's device. Several builds can run at once.
#pragma once

#include "engine/host/host.h"

struct compile {
    struct sandbox sandbox;
    int library_fd; // valid once a start function has succeeded
    int64_t deadline;
    struct warden_report report;
    char *cache_path; // where it is kept once built
    bool cached;      // a submission was found there
    bool with_lines;  // set beforehand: nvcc keeps each instruction's source line
    cJSON *kernels;   // as resources_parse gives them, after compile_log_output
};

// Trusted code is built outside the sandbox, and only if the cache lacks it.
int compile_start_operations(struct compile *compile, const struct host *host, struct error *error);
int compile_start_problem(struct compile *compile, const struct host *host, const struct problem *problem,
                          const char *code, struct error *error);
int compile_finish_trusted(struct compile *compile, const struct host *host, struct error *error);

// `files` holds the kernel first, then its headers.
int compile_start_submission(struct compile *compile, const struct host *host, const struct problem *problem,
                             const cJSON *files, const char *owner, struct error *error);
void compile_keep(const struct compile *compile); // a submission that has built, for its owner's later jobs
// Only checks the syntax. The "library" is `description`, which is all that the shim is told.
int compile_start_python(struct compile *compile, const struct host *host, const cJSON *python,
                         const cJSON *files, const cJSON *description, struct error *error);
bool compile_runs(const struct compile *compile); // as far as has been seen
// Waits for `patience` nanoseconds at most. Returns true once compile_finish would not wait.
bool compile_await(struct compile *compile, int64_t patience);
// Gives how the compiler ended: WARDEN_SILENT if it ran out of time.
int compile_finish(struct compile *compile, struct warden_report *report, struct error *error);
void compile_log_output(struct compile *compile); // without its report on each kernel
// The first error in the compiler's output, or nothing.
void compile_first_error(const struct compile *compile, struct text *out);
// Runs the compiler's --version in a submission's sandbox, to show that both work.
int compile_try_sandbox(const struct host *host, struct error *error);
bool compile_maps_hip(const struct host *host, const cJSON *files); // it is HIP, for an NVIDIA GPU
// Whether SIGKILL ended the compiler, or a program that it ran.
bool compile_was_killed(const struct compile *compile, struct warden_report report);
void compile_free(struct compile *compile);
