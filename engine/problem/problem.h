// A problem as problem.json describes it (docs/problems.md), and the sizes that follow from a shape.
#pragma once

#include "engine/base/json.h"
#include "engine/kit/abi.h"

enum { MAX_DIMS = 24, MAX_TENSORS = 32, MAX_SHAPES = 8, MAX_STRESS = 16, MAX_REQUIRES = 8 };

enum role { ROLE_INPUT, ROLE_WEIGHT, ROLE_OUTPUT, ROLE_STATE, ROLE_COUNT };
enum precision { PRECISION_FP32, PRECISION_TF32, PRECISION_BF16, PRECISION_FP8, PRECISION_COUNT };
extern const char *const role_names[ROLE_COUNT];
extern const char *const precision_names[PRECISION_COUNT];

struct dtype {
    const char *name;
    const char *c_type; // in problem.h
    enum kit_dtype kit;
    size_t size;
};

// Its values are min, min + step, ... up to max.
struct dim {
    const char *name;
    int64_t min, max, step;
};

struct tensor {
    const char *name;
    enum role role;
    const struct dtype *dtype;
    int rank;
    const char *shape[KIT_MAX_RANK]; // expressions in the dimensions
    double plant;                    // the size of planted values; 0 if none can be planted
    bool either_sign;                // of planted values
    int item_axes;                   // how many trailing axes make one item
    double worst, rms;               // error bounds
};

struct stress {
    const char *name, *about;
    bool weights; // it changes the weights too
};

struct shape {
    int64_t dims[MAX_DIMS];
    const cJSON *derived; // for a reference.py: its count of FLOPs here, and how its model is made and called
};

// What differs between the CPU and GPUs.
struct workload {
    struct dim dims[MAX_DIMS]; // the problem's, but for the ranges that this kind of device replaces
    struct shape shapes[MAX_SHAPES];
    int shape_count;
    size_t workspace_bytes;
    bool handwritten;            // a Python kernel may not leave the work to a library
    const cJSON *hidden;         // for a reference.py: the shapes that undisclosed ones are chosen from
    const cJSON *metrics_shapes; // what `eval --metrics-out` scores in place of `shapes`, or NULL
};

// How the suite that published a problem scores it: by one of the two counts, whichever roof binds.
struct published {
    const char *suite, *flops, *bytes; // each "" if there is none
};

struct problem {
    cJSON *json; // holds every string here
    const char *title, *flops, *bytes;
    enum precision precision;
    const cJSON *derived; // NULL unless it was derived from a reference.py
    bool compares;        // problem.c defines compare
    struct dim dims[MAX_DIMS];
    struct tensor tensors[MAX_TENSORS];
    struct stress stress[MAX_STRESS];
    const char *conditions[MAX_REQUIRES]; // that every shape meets
    int dim_count, tensor_count, stress_count, condition_count;
    struct published published;
    struct workload cpu, gpu;
};

// On failure there is nothing to free.
int problem_parse(struct problem *problem, const char *json_text, struct error *error);
// Replaces the scored shapes with a list of objects, which may leave dimensions out.
int problem_set_cases(struct problem *problem, bool gpu, const cJSON *cases, struct error *error);
cJSON *problem_public_json(const struct problem *problem); // all that a kernel may know
void problem_free(struct problem *problem);

bool tensor_is_loaded(const struct tensor *tensor); // given new values on every call
bool tensor_is_result(const struct tensor *tensor); // compared with the reference

const struct workload *problem_workload(const struct problem *problem, bool gpu);
int shape_try_expression(const char *expression, const struct problem *problem, const struct shape *shape,
                         double *value, struct error *error);
double shape_evaluate(const struct problem *problem, const struct shape *shape, const char *expression);
// The first of the problem's conditions that the shape does not meet, or NULL.
const char *shape_unmet_condition(const struct problem *problem, const struct shape *shape);
struct kit_tensor shape_tensor(const struct problem *problem, const struct shape *shape,
                               int tensor); // no data
size_t shape_elements(const struct problem *problem, const struct shape *shape, int tensor);
size_t shape_bytes(const struct problem *problem, const struct shape *shape, int tensor);
struct shape shape_from_json(const struct problem *problem, const cJSON *json); // one that has been checked
cJSON *shape_to_json(const struct problem *problem, const struct shape *shape);
void shape_describe(const struct problem *problem, const struct shape *shape,
                    struct text *out); // "rows=2 cols=3"
