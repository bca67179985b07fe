#include "engine/problem/hidden.h"

#include "engine/base/random.h"

#include <math.h>
#include <string.h>

enum { ATTEMPTS = 200, TINY_SHAPES = 2, ODD_SHAPES = 5, FEW_SHAPES = 3 };

enum kind {
    SMALLEST, // every dimension at its minimum
    TINY,
    ODD,         // each dimension anywhere in its range, by order of magnitude
    ONE_LARGE,   // one dimension near its maximum
    ONE_CHANGED, // a scored shape with one dimension a few steps away
    ALL_CHANGED,
};

struct chooser {
    const struct problem *problem;
    const struct workload *workload;
    struct random random;
    double flops, bytes; // of the largest scored shape
    struct shape smallest, *shapes;
    int count;
};

// The value `steps` above the minimum, held within the range.
static int64_t value_at(const struct dim *dim, int64_t steps) {
    int64_t most = (dim->max - dim->min) / dim->step;
    return dim->min + dim->step * (steps < 0 ? 0 : steps > most ? most : steps);
}

static int64_t any_magnitude(struct chooser *chooser, const struct dim *dim, double shrink) {
    int64_t values = (dim->max - dim->min) / dim->step + 1;
    double fraction = (double)random_below(&chooser->random, 1 << 20) / (1 << 20);
    return value_at(dim, (int64_t)pow((double)values + 1, fraction * shrink) - 1);
}

static int64_t nearby(struct chooser *chooser, const struct dim *dim, int64_t value) {
    int64_t distance = 1 + random_below(&chooser->random, 3);
    return value_at(dim, (value - dim->min) / dim->step +
                             (random_below(&chooser->random, 2) ? distance : -distance));
}

// `shrink` falls with each attempt, so that a problem with many dimensions still finds a shape that fits.
static struct shape draw(struct chooser *chooser, enum kind kind, int which, double shrink) {
    struct shape shape = {0};
    int changed = (int)random_below(&chooser->random, chooser->problem->dim_count);
    for (int i = 0; i < chooser->problem->dim_count; i++) {
        const struct dim *dim = &chooser->workload->dims[i];
        if (kind == SMALLEST)
            shape.dims[i] = dim->min;
        else if (kind == TINY)
            shape.dims[i] = value_at(dim, random_below(&chooser->random, 9));
        else if (kind == ONE_LARGE && i == which)
            shape.dims[i] = nearby(chooser, dim, dim->max);
        else if (kind == ODD || kind == ONE_LARGE)
            shape.dims[i] = any_magnitude(chooser, dim, shrink);
        else if (kind == ALL_CHANGED || i == changed)
            shape.dims[i] = nearby(chooser, dim, chooser->workload->shapes[which].dims[i]);
        else
            shape.dims[i] = chooser->workload->shapes[which].dims[i];
    }
    if (kind == ONE_LARGE &&
        shape_unmet_condition(chooser->problem, &shape)) // another may have to grow with it
        shape.dims[changed] = chooser->workload->dims[changed].max;
    return shape;
}

static bool listed(const struct shape *shape, const struct shape *list, int count) {
    for (int i = 0; i < count; i++)
        if (memcmp(shape, &list[i], sizeof *shape) == 0)
            return true;
    return false;
}

// What even the smallest shape costs, as fixed weights do, is not held against the share.
static bool affordable(const struct chooser *chooser, const struct shape *shape, const char *cost,
                       double largest, double share) {
    double least = shape_evaluate(chooser->problem, &chooser->smallest, cost);
    return shape_evaluate(chooser->problem, shape, cost) - least <= share * (largest - least);
}

static bool admissible(const struct chooser *chooser, const struct shape *shape, double share) {
    const struct problem *problem = chooser->problem;
    if (shape_unmet_condition(problem, shape) ||
        !affordable(chooser, shape, problem->flops, chooser->flops, share) ||
        !affordable(chooser, shape, problem->bytes, chooser->bytes, share))
        return false;
    for (int i = 0; i < problem->tensor_count; i++)
        if (!shape_elements(problem, shape, i))
            return false;
    return !listed(shape, chooser->shapes, chooser->count) &&
           !listed(shape, chooser->workload->shapes, chooser->workload->shape_count);
}

static void choose(struct chooser *chooser, enum kind kind, int which) {
    double share = kind == ONE_CHANGED || kind == ALL_CHANGED ? 1.25 : kind == ONE_LARGE ? 1 : 0.25;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct shape shape = draw(chooser, kind, which, 1 - (double)attempt / ATTEMPTS);
        if (admissible(chooser, &shape, share)) {
            chooser->shapes[chooser->count++] = shape;
            return;
        }
    }
}

static int choose_listed(struct chooser *chooser, int wanted) {
    int left = cJSON_GetArraySize(chooser->workload->hidden);
    for (const cJSON *listed = chooser->workload->hidden->child; listed; listed = listed->next)
        if (random_below(&chooser->random, left--) < wanted - chooser->count)
            chooser->shapes[chooser->count++] = shape_from_json(chooser->problem, listed);
    return chooser->count;
}

int hidden_shapes(const struct problem *problem, const struct workload *workload, uint64_t key, bool few,
                  struct shape shapes[MAX_HIDDEN]) {
    // Work this small costs nothing, however small the scored shapes are.
    struct chooser chooser = {problem, workload, {.key = key}, .flops = 1e6, .bytes = 1e6, .shapes = shapes};
    if (workload->hidden)
        return choose_listed(&chooser, few ? FEW_SHAPES : MAX_HIDDEN);
    for (int i = 0; i < workload->shape_count; i++) {
        chooser.flops = fmax(chooser.flops, shape_evaluate(problem, &workload->shapes[i], problem->flops));
        chooser.bytes = fmax(chooser.bytes, shape_evaluate(problem, &workload->shapes[i], problem->bytes));
    }
    for (int i = 0; i < problem->dim_count; i++)
        chooser.smallest.dims[i] = workload->dims[i].min;
    if (few) {
        choose(&chooser, TINY, 0);
        choose(&chooser, ODD, 0);
        choose(&chooser, ALL_CHANGED, (int)random_below(&chooser.random, workload->shape_count));
        return chooser.count;
    }
    choose(&chooser, SMALLEST, 0);
    for (int i = 0; i < TINY_SHAPES; i++)
        choose(&chooser, TINY, 0);
    for (int i = 0; i < ODD_SHAPES; i++)
        choose(&chooser, ODD, 0);
    for (int i = 0; i < problem->dim_count; i++)
        if (workload->dims[i].min < workload->dims[i].max)
            choose(&chooser, ONE_LARGE, i);
    for (int i = 0; i < workload->shape_count; i++) {
        choose(&chooser, ONE_CHANGED, i);
        choose(&chooser, ALL_CHANGED, i);
    }
    return chooser.count;
}
