#include "engine/trial/diagnosis.h"

#include "engine/trial/location.h"
#include "engine/trial/oracle.h"

#include <inttypes.h>
#include <math.h>

enum { BANDS = 8 };

static int planted_tensor(const struct trial *trial, const struct round *round) {
    return (round->inputs.planted ? round->inputs.planted : trial->weights.planted) - 1;
}

// "at rows=2 cols=3, case 'spikes'"
static void describe_round(const struct trial *trial, const struct round *round, struct text *out) {
    int planted = planted_tensor(trial, round);
    text_puts(out, "at ");
    shape_describe(&trial->problem, trial->shape, out);
    if (round->inputs.stress) {
        const struct stress *stress = &trial->problem.stress[round->inputs.stress - 1];
        text_printf(out, ", case '%s' (%s)", stress->name, stress->about);
    }
    if (planted >= 0)
        text_printf(out, ", with values planted in %s", trial->problem.tensors[planted].name);
    if (round->check == CHECK_DETERMINISM)
        text_puts(out, ", on an input that it had just got right");
}

static void describe_element(const struct trial *trial, int tensor, uint64_t index, struct text *out) {
    struct kit_tensor sized = shape_tensor(&trial->problem, trial->shape, tensor);
    location_element(&trial->problem.tensors[tensor], &sized, sized.rank, index, out);
}

static int judge_bounds(struct trial *trial, const struct evidence *evidence, const char *where) {
    for (int i = 0; i < trial->arena.slot_count; i++) {
        const struct tensor *tensor = i < trial->problem.tensor_count ? &trial->problem.tensors[i] : NULL;
        const char *name = tensor ? tensor->name : "the workspace", *unit = tensor ? "element" : "byte";
        size_t size = tensor ? tensor->dtype->size : 1;
        if (evidence->after[i] != KIT_NOWHERE)
            return FAIL_CHECK(trial, CHECK_BOUNDS, "wrote past the end of %s: %s %" PRIu64 " of %zu, %s",
                              name, unit, (trial->arena.slots[i].bytes + evidence->after[i]) / size,
                              trial->arena.slots[i].bytes / size, where);
        if (evidence->before[i] != KIT_NOWHERE)
            return FAIL_CHECK(trial, CHECK_BOUNDS, "wrote before the start of %s: %s -%" PRIu64 ", %s", name,
                              unit, (GUARD_BYTES - evidence->before[i] + size - 1) / size, where);
        if (tensor && evidence->inside[i] != KIT_NOWHERE) {
            SCOPED_TEXT element = {0};
            describe_element(trial, i, evidence->inside[i] / size, &element);
            return FAIL_CHECK(trial, CHECK_BOUNDS, "changed the %s %s, %s", role_names[tensor->role],
                              element.data, where);
        }
    }
    return 0;
}

// Range `n` of an axis: its first index, its last, each band, then ever more bands from the end.
static void set_range(struct kit_region *region, int axis, int64_t size, int n) {
    region->first[axis] = n == 0   ? 0
                          : n == 1 ? size - 1
                                   : size * (n < 2 + BANDS ? n - 2 : 2 * BANDS - n) / BANDS;
    region->last[axis] = n == 0 ? 0 : n > 1 && n < 2 + BANDS ? size * (n - 1) / BANDS - 1 : size - 1;
}

// Suspect `n`, from the smallest up: each corner, then each range of each axis.
static struct kit_region suspect(const struct kit_tensor *sized, int n) {
    struct kit_region region = {0};
    int slab = n - (1 << sized->rank);
    for (int axis = 0; axis < sized->rank; axis++)
        set_range(&region, axis, sized->shape[axis],
                  slab < 0                     ? n >> axis & 1
                  : axis == slab % sized->rank ? slab / sized->rank
                                               : 2 * BANDS);
    return region;
}

// Runs the reference again with the plants of one region left out. If the kernel's output then fits much
// better, that region had no effect on it.
static int find_ignored_region(struct trial *trial, const struct round *round, uint64_t wrong,
                               struct text *out) {
    int planted = planted_tensor(trial, round), best = -1;
    bool weights = !round->inputs.planted;
    struct kit_tensor sized = shape_tensor(&trial->problem, trial->shape, planted);
    uint64_t least = wrong / 2 + 1;
    for (int n = 0; least && n <= (1 << sized.rank) + 2 * BANDS * sized.rank; n++) {
        struct evidence evidence;
        if (oracle_generate(trial, weights, weights ? trial->weights : round->inputs, suspect(&sized, n)) ||
            oracle_examine(trial, false, &evidence))
            return -1;
        if (oracle_count_wrong(trial, &evidence) < least) {
            least = oracle_count_wrong(trial, &evidence);
            best = n;
        }
    }
    if (best >= 0)
        location_region(&trial->problem.tensors[planted], &sized, suspect(&sized, best), out);
    return 0;
}

static int describe_wrong(struct trial *trial, int index, const struct kit_findings *found,
                          struct text *out) {
    const struct tensor *tensor = &trial->problem.tensors[index];
    struct kit_tensor sized = shape_tensor(&trial->problem, trial->shape, index);
    struct element element;
    if (!found->wrong) {
        location_element(tensor, &sized, sized.rank - tensor->item_axes, found->first_wrong_item, out);
        text_printf(out, " has an RMS error over the bound of %g", tensor->rms);
        text_printf(&trial->detail,
                    "No one element of %s is over its bound, but %" PRIu64
                    " of its items are imprecise throughout.\n",
                    tensor->name, found->wrong_items);
        return 0;
    }
    uint64_t first = found->unwritten ? found->first_unwritten : found->first_wrong;
    if (oracle_element(trial, index, first, &element))
        return -1;
    describe_element(trial, index, first, out);
    if (found->unwritten) {
        text_printf(out, " was not written (wanted %.7g)", element.wanted);
        text_printf(&trial->detail,
                    "%" PRIu64 " elements of %s still hold the poison that they had before the call. Adding "
                    "to it leaves it so too.\n",
                    found->unwritten, tensor->name);
    } else if (element.scale == KIT_EXACT || tensor->worst == 0) {
        text_printf(out, " is %.9g, wanted exactly %.9g", element.got, element.wanted);
    } else {
        text_printf(out, " is %.7g, wanted %.7g within %.2g", element.got, element.wanted,
                    tensor->worst * fmaxf(fabsf(element.wanted), element.scale));
    }
    text_printf(&trial->detail, "%" PRIu64 " of the %zu elements of %s are wrong: ", found->wrong,
                shape_elements(&trial->problem, trial->shape, index), tensor->name);
    location_spread(tensor, &sized, found, &trial->detail);
    text_puts(&trial->detail, ".\n");
    return 0;
}

static int fail_result(struct trial *trial, const struct round *round, const struct evidence *evidence,
                       int index, const char *where) {
    const struct kit_findings *found = &evidence->findings[index];
    SCOPED_TEXT what = {0};
    SCOPED_TEXT region = {0};
    if (describe_wrong(trial, index, found, &what))
        return -1;
    if (round->check == CHECK_PERTURBATION && !found->unwritten &&
        find_ignored_region(trial, round, oracle_count_wrong(trial, evidence), &region))
        return -1;
    if (region.size)
        text_printf(&trial->detail,
                    "The values planted in %s had no effect: the output fits the reference without them.\n",
                    region.data);
    enum check check = found->unwritten && round->check != CHECK_SHAPES ? CHECK_POISON : round->check;
    return FAIL_CHECK(trial, check, "%s, %s%s%s%s", what.data, where, region.size ? "; " : "",
                      text_string(&region), region.size ? " had no effect" : "");
}

int diagnosis_judge(struct trial *trial, const struct round *round, const struct evidence *evidence) {
    SCOPED_TEXT where = {0};
    describe_round(trial, round, &where);
    if (judge_bounds(trial, evidence, where.data))
        return -1;
    for (int i = 0; i < trial->problem.tensor_count; i++)
        if (evidence->findings[i].wrong || evidence->findings[i].wrong_items)
            return fail_result(trial, round, evidence, i, where.data);
    return 0;
}
