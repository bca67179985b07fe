// The state of one submission's trial, shared by the parts of the judge.
//
// A function that takes a trial returns 0, or -1 once the trial has its verdict. The verdict starts as
// `error`, so a host's fault needs only its message written into `reason`.
#pragma once

#include "engine/base/random.h"
#include "engine/host/compile.h"
#include "engine/host/monitor.h"
#include "engine/host/runner.h"
#include "engine/job/checks.h"
#include "engine/job/seed.h"
#include "engine/problem/hidden.h"
#include "engine/trial/arena.h"
#include "engine/trial/timing.h"

enum trial_kind {
    TRIAL_WHOLE,
    TRIAL_BRIEF,     // only a few rounds, to show that the host works
    TRIAL_BASELINE,  // timed as the job is, with no audit and no profile
    TRIAL_SANITIZED, // under compute-sanitizer, and never timed
};

// How one set of tensors is made: the inputs of a round, or the weights.
struct recipe {
    uint64_t key;
    int stress;  // 1 + its index in the problem, or 0
    int planted; // 1 + the index of the tensor that gets planted values, or 0
};

struct trial {
    struct host *host;
    const cJSON *files; // the kernel first
    cJSON *python;      // the interpreter, for a Python kernel
    struct problem problem;
    const char *problem_code;
    enum mode mode;
    enum trial_kind kind;
    double best_ns;       // the time that it would have to beat, or 0
    bool own_shapes_only; // the job gave its shapes, and wants no hidden ones
    struct seed seed;
    bool repeating; // the seed was given, with its extents

    struct compile operations, reference, submission;
    int64_t build_start; // by calendar_ns
    kit_entry *generate_entry, *reference_entry;
    struct { // in their place, for a reference.py
        struct runner_process process;
        uint64_t turn;
        double widening; // of the error bounds, at most
        bool vacuous;    // the last round could show nothing
        bool inexact;    // some reference did not run in fp64
    } oracle;

    struct shape shapes[MAX_SHAPES + MAX_HIDDEN]; // the scored ones first
    int scored_count, shape_count;
    const struct shape *shape; // the resident one
    struct recipe weights;
    struct arena arena;

    struct runner_process runner;
    uint64_t turn;
    bool loaded;      // from here on, what befalls the runner is the submission's fault
    bool warm;        // solve has been called since the last prepare
    int64_t spent_ns; // in the submission's code
    int64_t last_call_ns;
    struct control_place claims[MAX_TENSORS]; // as the runner last made them
    bool copy_told[MAX_TENSORS];

    struct timing timings[MAX_SHAPES];
    double measured_ns[2]; // the geometric mean of each measurement, if there were two
    struct monitor monitor;
    cJSON *profiles[MAX_SHAPES];
    int rounds[CHECK_COUNT];                     // how often each check was made
    double worst[MAX_TENSORS], rms[MAX_TENSORS]; // the largest errors in rounds that passed
    bool clock_verified, trace_worked, bits_varied;
    uint64_t checksum; // of the last round's results

    enum verdict verdict;
    const char *check;
    struct error reason;
    bool killed;        // by SIGKILL, which may have come from outside
    struct text detail; // more about a failure, for the log
};

// Give the verdict. The second names a phase in place of a check.
void trial_fail_check(struct trial *trial, enum check check, const char *pattern, ...) PRINTF(3, 4);
#define FAIL_CHECK(trial, ...) (trial_fail_check(trial, __VA_ARGS__), -1)
#define FAIL_PHASE(trial, word, phase, ...)                                                                  \
    ((trial)->verdict = (word), (trial)->check = (phase), FAIL(&(trial)->reason, __VA_ARGS__))

bool trial_began(const struct trial *trial); // the runner has had an order beyond its start
bool trial_audits(const struct trial *trial);
bool trial_traces(const struct trial *trial); // for the library check
bool trial_times(const struct trial *trial, int shape);

// Builds the submission and plays every round. Call trial_free afterwards.
void trial_run(struct trial *trial, struct host *host, const cJSON *job, const cJSON *files,
               enum trial_kind kind);
// Likewise, with no word to the caller, and in the room on the device that `first` gives up.
void trial_run_aside(struct trial *trial, struct trial *first, const cJSON *job, const cJSON *files,
                     enum trial_kind kind);
// As trial_run, and only builds.
int trial_build(struct trial *trial, struct host *host, const cJSON *job, const cJSON *files);
// Takes the device and sets the problem up at its scored shapes, with no submission.
int trial_open_problem(struct trial *trial, struct host *host, const cJSON *job);
void trial_release(struct trial *trial); // its memory on the device, which is otherwise kept until then
void trial_free(struct trial *trial);
