// The judge's work on device memory (struct kit_operations). The judge builds this file for its device.
#include "kit.h"

#ifdef KIT_RUNTIME
#include "operations_gpu.h"
#else
#include "operations_cpu.h"
#endif

static int64_t count_elements(struct kit_tensor tensor) {
    int64_t count = 1;
    for (int axis = 0; axis < tensor.rank; axis++)
        count *= tensor.shape[axis];
    return count;
}

#include "comparison.h"

KIT_FN uint8_t pattern_byte(const void *address, uint16_t pattern) {
    return (uint8_t)(pattern >> ((uintptr_t)address & 1) * 8);
}

// Memory is handled in spans of SPAN bytes. Only the last span, or all of an unaligned run, goes by bytes.
static int64_t spans(size_t bytes) {
    return (int64_t)((bytes + SPAN - 1) / SPAN);
}

KIT_FN size_t span_end(int64_t span, size_t bytes) {
    return (size_t)(span + 1) * SPAN < bytes ? (size_t)(span + 1) * SPAN : bytes;
}

KIT_FN int is_whole(const void *data, int64_t span, size_t bytes) {
    return (uintptr_t)data % 16 == 0 && (size_t)(span + 1) * SPAN <= bytes;
}

static void fill(void *to, size_t bytes, uint16_t pattern) {
    uint8_t *out = (uint8_t *)to;
    KIT_FOR(span, spans(bytes), {
        if (is_whole(out, span, bytes))
            span_fill(out + span * SPAN, pattern * 0x10001U);
        else
            for (size_t at = (size_t)span * SPAN; at < span_end(span, bytes); at++)
                out[at] = pattern_byte(out + at, pattern);
    });
}

static void copy(void *to, const void *from, size_t bytes) {
    uint8_t *out = (uint8_t *)to;
    const uint8_t *in = (const uint8_t *)from;
    KIT_FOR(span, spans(bytes), {
        if (is_whole(out, span, bytes))
            span_copy(out + span * SPAN, in + span * SPAN);
        else
            for (size_t at = (size_t)span * SPAN; at < span_end(span, bytes); at++)
                out[at] = in[at];
    });
}

static void gather(struct kit_tensor to, const void *from, struct kit_strides strides) {
    int64_t size = kit_dtype_size(to.dtype);
    KIT_FOR(index, count_elements(to), {
        int64_t source = 0, rest = index;
        for (int axis = to.rank - 1; axis >= 0; rest /= to.shape[axis--])
            source += rest % to.shape[axis] * strides.of[axis];
        for (int64_t byte = 0; byte < size; byte++)
            ((uint8_t *)to.data)[index * size + byte] = ((const uint8_t *)from)[source * size + byte];
    });
}

static void narrow(struct kit_tensor to, const float *from) {
    KIT_FOR(index, count_elements(to), { kit_store(to.data, to.dtype, index, from[index]); });
}

static void find_change(const void *now, const void *before, size_t bytes, uint64_t *first) {
    const uint8_t *a = (const uint8_t *)now, *b = (const uint8_t *)before;
    KIT_FOR(span, spans(bytes), {
        if (!is_whole(a, span, bytes) || !span_equal(a + span * SPAN, b + span * SPAN)) {
            size_t at = (size_t)span * SPAN;
            while (at < span_end(span, bytes) && a[at] == b[at])
                at++;
            if (at < span_end(span, bytes))
                atomic_lower(first, at);
        }
    });
}

static void find_unfilled(const void *now, size_t bytes, uint16_t pattern, uint64_t *first) {
    const uint8_t *a = (const uint8_t *)now;
    KIT_FOR(span, spans(bytes), {
        uint64_t found = KIT_NOWHERE;
        for (size_t at = (size_t)span * SPAN, end = span_end(span, bytes); at < end; at++) {
            uint64_t here = a[at] == pattern_byte(a + at, pattern) ? KIT_NOWHERE : at;
            found = here < found ? here : found;
        }
        if (found != KIT_NOWHERE)
            atomic_lower(first, found);
    });
}

// Plant number `n`: first the corners, then each index of each axis with the other coordinates at random.
KIT_FN int64_t plant_coordinate(struct kit_tensor tensor, uint64_t key, int64_t n, int axis) {
    if (n < (int64_t)1 << tensor.rank)
        return n >> axis & 1 ? tensor.shape[axis] - 1 : 0;
    int64_t along = n - ((int64_t)1 << tensor.rank);
    for (int before = 0; before < axis; before++)
        along -= tensor.shape[before];
    return along >= 0 && along < tensor.shape[axis] ? along
                                                    : kit_below(key, -1 - axis, n, tensor.shape[axis]);
}

static void plant(struct kit_tensor tensor, uint64_t key, float size, int either_sign,
                  struct kit_region spared) {
    int64_t count = (int64_t)1 << tensor.rank;
    for (int axis = 0; axis < tensor.rank; axis++)
        count += tensor.shape[axis];
    KIT_FOR(n, count, {
        int64_t index = 0;
        int skip = 1;
        for (int axis = 0; axis < tensor.rank; axis++) {
            int64_t at = plant_coordinate(tensor, key, n, axis);
            skip &= at >= spared.first[axis] && at <= spared.last[axis];
            index = index * tensor.shape[axis] + at;
        }
        // The value depends on the element alone, since two plants may meet.
        float sign = either_sign && kit_below(key, -101, index, 2) ? -1 : 1;
        if (!skip)
            kit_store(tensor.data, tensor.dtype, index,
                      sign * size * kit_uniform(key, -100, index, 0.75f, 1));
    });
}

KIT_EXPORT void kit_describe(struct kit_operations *operations) {
    struct kit_operations all = {fill,  copy,  gather, narrow,   find_change, find_unfilled, compare,
                                 plant, evict, sweep,  multiply, fetch,       burn,          fault};
    *operations = all;
}
