#include "engine/trial/returns.h"

#include "engine/host/events.h"
#include "engine/trial/link.h"

#include <string.h>

_Static_assert((int)CONTROL_MAX_RANK == (int)KIT_MAX_RANK && (int)CONTROL_MAX_TENSORS == (int)MAX_TENSORS,
               "every result has a place on the control page");

static bool measure(const struct trial *trial, int tensor, const struct control_place *claim,
                    struct place *place) {
    struct kit_tensor sized = shape_tensor(&trial->problem, trial->shape, tensor);
    size_t size = trial->problem.tensors[tensor].dtype->size, limit = trial->arena.shared.bytes;
    int64_t dense_stride = 1;
    *place = (struct place){
        .offset = (size_t)claim->offset, .span = size, .in_order = claim->offset % COPY_ALIGNMENT == 0};
    for (int axis = sized.rank - 1; axis >= 0; axis--) {
        int64_t steps = sized.shape[axis] - 1, stride = steps ? claim->strides[axis] : 0;
        if (stride < 0 || (steps && (size_t)stride > limit / (size_t)steps))
            return false;
        place->strides.of[axis] = stride;
        place->span += (size_t)(steps * stride) * size;
        place->in_order &= !steps || stride == dense_stride;
        dense_stride *= sized.shape[axis];
    }
    return place->offset % size == 0 &&
           control_can_take(place->offset, place->span, trial->arena.slots[tensor].bytes, limit);
}

int returns_read(struct trial *trial) {
    for (int i = 0; trial->python && i < trial->problem.tensor_count; i++) {
        const struct tensor *tensor = &trial->problem.tensors[i];
        const struct control_place claim = ((const volatile struct control *)link_page(trial))->places[i];
        struct place *place = &trial->arena.slots[i].returned;
        if (!tensor_is_result(tensor) || memcmp(&claim, &trial->claims[i], sizeof claim) == 0)
            continue;
        trial->claims[i] = claim;
        *place = (struct place){0};
        if (claim.where == PLACE_COPIED && !trial->copy_told[i])
            events_log("%s was copied inside the clock: it was returned outside the judge's memory, or as "
                       "another type\n",
                       tensor->name);
        trial->copy_told[i] |= claim.where == PLACE_COPIED;
        if (claim.where == PLACE_GIVEN && !measure(trial, i, &claim, place))
            return FAIL_CHECK(trial, CHECK_BOUNDS, "%s was said to lie where the judge cannot read it",
                              tensor->name);
    }
    return 0;
}

void returns_forget(struct trial *trial) {
    memset(trial->claims, 0, sizeof trial->claims);
    memset(link_page(trial)->places, 0, sizeof link_page(trial)->places);
    for (int i = 0; i < trial->problem.tensor_count; i++)
        trial->arena.slots[i].returned = (struct place){0};
}
