// The kit: what a problem.c is written against, so that one file runs on every device.
// docs/problems.md describes its use.
#pragma once

#include "abi.h"

#include <math.h>
#include <string.h>

#if defined __HIP__
#include <hip/hip_runtime.h>
#define KIT_RUNTIME(name) hip##name
#elif defined __CUDACC__
#define KIT_RUNTIME(name) cuda##name
#endif

// KIT_FOR(i, count, { body }) runs the body once for each i below count, in parallel and in no order.
// The body sees copies of the variables around it, and must not return, break or continue.
// A function that it calls is declared KIT_FN. KIT_UNROLL before a loop keeps a GPU's arrays in registers.
#ifdef KIT_RUNTIME

#define KIT_FN static inline __host__ __device__
#define KIT_EXPORT extern "C"
#define KIT_UNROLL _Pragma("unroll")
#define KIT_FOR(index, count, ...) kit_launch(count, [=] __device__(int64_t index) __VA_ARGS__)
enum { KIT_MAX_LANES = 1024 };

template <typename Body>
__global__ void __launch_bounds__(256) kit_kernel(int64_t first, int64_t count, Body body) {
    int64_t index = first + blockIdx.x * (int64_t)blockDim.x + threadIdx.x;
    if (index < count)
        body(index);
}

// HIP 6 forgets an error at the next call that succeeds, so the first is kept here.
static inline const char *kit_launch_fault(void) {
    static KIT_RUNTIME(Error_t) status;
    status = status ? status : KIT_RUNTIME(PeekAtLastError)();
    return status ? KIT_RUNTIME(GetErrorString)(status) : NULL;
}

// On an AMD GPU a launch has fewer than 2^32 threads.
template <typename Body> void kit_launch(int64_t count, Body body) {
    const int64_t most = (int64_t)1 << 31;
    for (int64_t first = 0; first < count; first += most) {
        kit_kernel<<<(unsigned)(((count - first < most ? count - first : most) + 255) / 256), 256>>>(
            first, count, body);
        kit_launch_fault();
    }
}

#else

#define KIT_FN static inline
#define KIT_EXPORT
#define KIT_UNROLL
#define KIT_FOR(index, count, ...)                                                                           \
    do {                                                                                                     \
        const int64_t kit_count = (count);                                                                   \
        _Pragma("omp parallel for") for (int64_t index = 0; index < kit_count; index++) __VA_ARGS__          \
    } while (0)
enum { KIT_MAX_LANES = 1 };

static inline const char *kit_launch_fault(void) {
    return NULL;
}

#endif

#define NARROW_FN KIT_FN
#include "narrow.h"

// How many indices should share a run of `length` elements, lane j taking j, j + lanes, and so on.
static inline int64_t kit_lanes(int64_t length) {
    int64_t lanes = 1;
    while (lanes < KIT_MAX_LANES && lanes * 32 < length)
        lanes *= 2;
    return lanes;
}

KIT_FN uint64_t kit_mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

// Random numbers are a function of the key, a stream and an index alone, so they need no state and come
// out the same in any order. Give each use a stream of its own.
KIT_FN uint64_t kit_random(uint64_t key, int stream, int64_t index) {
    uint64_t start = kit_mix(key + (uint64_t)stream);
    return kit_mix(kit_mix(start + (uint64_t)index * 0x9e3779b97f4a7c15U) ^ key);
}

KIT_FN int64_t kit_below(uint64_t key, int stream, int64_t index, int64_t limit) {
    return (int64_t)(kit_random(key, stream, index) % (uint64_t)limit);
}

KIT_FN float kit_uniform(uint64_t key, int stream, int64_t index, float low, float high) {
    return low + (high - low) * ((float)(int32_t)(kit_random(key, stream, index) >> 40) * 0x1p-24f);
}

KIT_FN float kit_normal(uint64_t key, int stream, int64_t index) {
    uint64_t bits = kit_random(key, stream, index);
    float radius = sqrtf(-2 * logf((float)((int32_t)(bits >> 40) + 1) * 0x1p-24f));
    return radius * cosf((float)(int32_t)(bits & 0xffffff) * (6.2831853f * 0x1p-24f));
}

// Entry `index` of a random permutation of the numbers below `count`. A Feistel network permutes a range
// that holds them all, and is applied again until it lands among them.
KIT_FN int64_t kit_shuffle(uint64_t key, int stream, int64_t index, int64_t count) {
    int bits = 1;
    while ((int64_t)1 << 2 * bits < count)
        bits++;
    int64_t side = (int64_t)1 << bits;
    do {
        for (int round = 0; round < 4; round++)
            index =
                index % side * side + (index / side ^ kit_below(key, stream, index % side * 4 + round, side));
    } while (index >= count);
    return index;
}

KIT_FN float kit_load(const void *data, enum kit_dtype dtype, int64_t index) {
    switch (dtype) {
    case KIT_F32:
        return ((const float *)data)[index];
    case KIT_BF16:
        return bf16_to_float(((const uint16_t *)data)[index]);
    case KIT_E4M3:
        return e4m3_to_float(((const uint8_t *)data)[index]);
    case KIT_F16:
        return f16_to_float(((const uint16_t *)data)[index]);
    case KIT_F64:
        return (float)((const double *)data)[index];
    case KIT_I8:
        return ((const int8_t *)data)[index];
    case KIT_U8:
        return ((const uint8_t *)data)[index];
    case KIT_I32:
        return (float)((const int32_t *)data)[index];
    default:
        return (float)((const int64_t *)data)[index];
    }
}

KIT_FN void kit_store(void *data, enum kit_dtype dtype, int64_t index, float value) {
    switch (dtype) {
    case KIT_F32:
        ((float *)data)[index] = value;
        break;
    case KIT_BF16:
        ((uint16_t *)data)[index] = float_to_bf16(value);
        break;
    case KIT_E4M3:
        ((uint8_t *)data)[index] = float_to_e4m3(value);
        break;
    case KIT_F16:
        ((uint16_t *)data)[index] = float_to_f16(value);
        break;
    case KIT_F64:
        ((double *)data)[index] = value;
        break;
    case KIT_I8:
        ((int8_t *)data)[index] = (int8_t)value;
        break;
    case KIT_U8:
        ((uint8_t *)data)[index] = (uint8_t)value;
        break;
    case KIT_I32:
        ((int32_t *)data)[index] = (int32_t)value;
        break;
    default:
        ((int64_t *)data)[index] = (int64_t)value;
    }
}

KIT_FN int kit_dtype_size(enum kit_dtype dtype) {
    return dtype == KIT_I64 || dtype == KIT_F64    ? 8
           : dtype == KIT_F32 || dtype == KIT_I32  ? 4
           : dtype == KIT_BF16 || dtype == KIT_F16 ? 2
                                                   : 1;
}

#define KIT_SCRATCH(kit, type, count) ((type *)(kit).scratch(sizeof(type) * (size_t)(count)))
