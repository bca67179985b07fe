#include "engine/trial/oracle.h"

#include "engine/host/phases.h"
#include "engine/kit/kit.h"
#include "engine/trial/torch_oracle.h"

enum { ROLES_WEIGHTS = 1 << ROLE_WEIGHT, ROLES_LOADED = 1 << ROLE_INPUT | 1 << ROLE_STATE };

int oracle_open(struct trial *trial) {
    if (trial->reference_entry || trial->problem.derived)
        return 0;
    trial->generate_entry =
        (kit_entry *)host_symbol(trial->reference.library_fd, "kit_generate", &trial->reason);
    trial->reference_entry =
        (kit_entry *)host_symbol(trial->reference.library_fd, "kit_reference", &trial->reason);
    return trial->generate_entry && trial->reference_entry ? 0 : -1;
}

static int call(struct trial *trial, kit_entry *entry, struct recipe recipe, int roles) {
    const struct problem *problem = &trial->problem;
    int64_t fields[MAX_DIMS + MAX_TENSORS];
    void *expected[3 * MAX_TENSORS], **next = expected;
    memcpy(fields, trial->shape->dims, sizeof *fields * (size_t)problem->dim_count);
    for (int i = 0; i < problem->tensor_count; i++) {
        const struct slot *slot = &trial->arena.slots[i];
        fields[problem->dim_count + i] = roles >> problem->tensors[i].role & 1 ? (intptr_t)slot->original : 0;
        if (tensor_is_result(&problem->tensors[i])) {
            *next++ = slot->expected.value;
            *next++ = slot->expected.scale;
            *next++ = slot->sealed;
        }
    }
    arena_reuse_scratch();
    const char *fault = entry((struct kit){recipe.key, recipe.stress, arena_scratch,
                                           trial->host->kit.multiply, trial->host->kit.fetch},
                              fields, expected);
    return fault ? FAIL(&trial->reason, "the problem's own code failed: %s", fault) : 0;
}

int oracle_generate(struct trial *trial, bool weights, struct recipe recipe, struct kit_region spared) {
    if (trial->problem.derived
            ? torch_oracle_ask(trial, weights ? ORDER_GENERATE_WEIGHTS : ORDER_GENERATE_INPUTS, recipe)
            : call(trial, trial->generate_entry, recipe, weights ? ROLES_WEIGHTS : ROLES_LOADED))
        return -1;
    if (recipe.planted) {
        int index = recipe.planted - 1;
        struct kit_tensor tensor = shape_tensor(&trial->problem, trial->shape, index);
        tensor.data = trial->arena.slots[index].original;
        const struct tensor *described = &trial->problem.tensors[index];
        trial->host->kit.plant(tensor, recipe.key, (float)described->plant, described->either_sign, spared);
    }
    return 0;
}

static int64_t item_size(const struct trial *trial, int tensor) {
    struct kit_tensor sized = shape_tensor(&trial->problem, trial->shape, tensor);
    int64_t size = 1;
    for (int axis = sized.rank - trial->problem.tensors[tensor].item_axes; axis < sized.rank; axis++)
        size *= sized.shape[axis];
    return size;
}

static void clear_evidence(struct evidence *evidence) {
    memset(evidence, 0xff, sizeof *evidence);
    for (struct kit_findings *found = evidence->findings; found < evidence->findings + MAX_TENSORS; found++) {
        *found = (struct kit_findings){
            .first_wrong = KIT_NOWHERE, .first_unwritten = KIT_NOWHERE, .first_wrong_item = KIT_NOWHERE};
        memset(found->low, 0xff, sizeof found->low);
    }
}

static void compare(const struct trial *trial, int index) {
    const struct tensor *tensor = &trial->problem.tensors[index];
    const struct arena *arena = &trial->arena;
    struct kit_comparison comparison = {
        .got = shape_tensor(&trial->problem, trial->shape, index),
        .expected = arena->slots[index].expected,
        .item_size = item_size(trial, index),
        .worst_bound = (float)tensor->worst,
        .rms_bound = (float)tensor->rms,
        .poison = arena->poison,
        .item_sums = arena->item_sums,
    };
    comparison.got.data = arena->slots[index].sealed;
    trial->host->kit.compare(comparison, &arena->evidence->findings[index]);
}

// The waits only tell the phases apart.
static int run_reference(struct trial *trial, enum phase phase) {
    if (host_wait(trial->host, &trial->reason))
        return -1;
    enum phase outer = phases_enter(phase);
    int status = trial->problem.derived
                     ? torch_oracle_ask(trial, ORDER_REFERENCE, (struct recipe){0})
                     : call(trial, trial->reference_entry, (struct recipe){0}, ROLES_WEIGHTS | ROLES_LOADED);
    status = status ? status : host_wait(trial->host, &trial->reason);
    phases_enter(outer);
    return status;
}

int oracle_examine(struct trial *trial, bool inspect, struct evidence *evidence) {
    const struct device_kind *kind = trial->host->kind;
    clear_evidence(evidence);
    if (kind->transfer(trial->arena.evidence, evidence, sizeof *evidence, &trial->reason))
        return -1;
    if (inspect)
        arena_inspect(&trial->arena);
    if (run_reference(trial, inspect ? PHASE_REFERENCE : phases_current()))
        return -1;
    for (int i = 0; i < trial->problem.tensor_count; i++)
        if (tensor_is_result(&trial->problem.tensors[i]))
            compare(trial, i);
    return host_wait(trial->host, &trial->reason) ||
                   kind->transfer(evidence, trial->arena.evidence, sizeof *evidence, &trial->reason)
               ? -1
               : 0;
}

uint64_t oracle_count_wrong(const struct trial *trial, const struct evidence *evidence) {
    uint64_t wrong = 0;
    for (int i = 0; i < trial->problem.tensor_count; i++)
        wrong += evidence->findings[i].wrong + evidence->findings[i].wrong_items;
    return wrong;
}

int oracle_element(struct trial *trial, int tensor, uint64_t index, struct element *element) {
    const struct device_kind *kind = trial->host->kind;
    const struct dtype *dtype = trial->problem.tensors[tensor].dtype;
    const struct slot *slot = &trial->arena.slots[tensor];
    _Alignas(8) char raw[8] = {0};
    if (kind->transfer(raw, (const char *)slot->sealed + index * dtype->size, dtype->size, &trial->reason) ||
        kind->transfer(&element->wanted, slot->expected.value + index, sizeof(float), &trial->reason) ||
        kind->transfer(&element->scale, slot->expected.scale + index, sizeof(float), &trial->reason))
        return -1;
    element->got = kit_load(raw, dtype->kit, 0);
    return 0;
}
