// Part of operations.c: what is particular to the CPU.
#include <omp.h>
#include <stdlib.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#define DEVICE_FN static inline
enum { SPAN = 16384, CACHE_LINE = 64 };

static const char *first_fault;

static const char *fault(void) {
    return first_fault;
}

DEVICE_FN void atomic_add(uint64_t *total, uint64_t value) {
    __atomic_fetch_add(total, value, __ATOMIC_RELAXED);
}

DEVICE_FN void atomic_add_float(float *total, float value) {
#pragma omp atomic
    *total += value;
}

DEVICE_FN void atomic_lower(uint64_t *least, uint64_t value) {
    uint64_t seen = __atomic_load_n(least, __ATOMIC_RELAXED);
    while (value < seen &&
           !__atomic_compare_exchange_n(least, &seen, value, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

DEVICE_FN void atomic_raise(uint64_t *most, uint64_t value) {
    uint64_t seen = __atomic_load_n(most, __ATOMIC_RELAXED);
    while (value > seen &&
           !__atomic_compare_exchange_n(most, &seen, value, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

DEVICE_FN void span_fill(void *to, uint32_t word) {
    for (int i = 0; i < SPAN / 4; i++)
        ((uint32_t *)to)[i] = word;
}

DEVICE_FN void span_copy(void *to, const void *from) {
    memcpy(to, from, SPAN);
}

DEVICE_FN int span_equal(const void *a, const void *b) {
    return memcmp(a, b, SPAN) == 0;
}

static void evict_line(const char *line) {
#if defined __CLFLUSHOPT__
    _mm_clflushopt((void *)line);
#elif defined __x86_64__
    _mm_clflush(line);
#elif defined __aarch64__
    __asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
#else
    (void)line; // the sweep has to do
#endif
}

static void evict(const void *data, size_t bytes) {
    KIT_FOR(line, (int64_t)((bytes + CACHE_LINE - 1) / CACHE_LINE),
            { evict_line((const char *)data + line * CACHE_LINE); });
}

// A last-level cache spares lines that are used again from a stream that is not, so each is read twice,
// further apart than a core's own caches reach.
static void sweep(void *buffer, size_t bytes) {
    enum { LAG = 4 << 20 };
    const volatile char *data = (const volatile char *)buffer;
    KIT_FOR(line, (int64_t)(bytes / CACHE_LINE), {
        (void)data[line * CACHE_LINE];
        if (line * CACHE_LINE >= LAG)
            (void)data[line * CACHE_LINE - LAG];
    });
}

// Widens a matrix to floats, `rows` by `columns`.
static void widen(const struct kit_product *p, const void *from, int64_t start, int transposed, int64_t rows,
                  int64_t columns, float *to) {
    KIT_FOR(row, rows, {
        for (int64_t column = 0; column < columns; column++)
            to[row * columns + column] =
                kit_load(from, p->dtype, start + (transposed ? column * rows + row : row * columns + column));
    });
}

// Partial sums of DEPTH terms keep the rounding error of a long sum small.
static void multiply_strip(const float *a, const float *b, float *c, int64_t n, int64_t k, int64_t width) {
    enum { DEPTH = 64, WIDTH = 256 };
    for (int64_t start = 0; start < k; start += DEPTH) {
        float partial[WIDTH] = {0};
        for (int64_t at = start; at < k && at < start + DEPTH; at++)
            for (int64_t j = 0; j < width; j++)
                partial[j] += a[at] * b[at * n + j];
        for (int64_t j = 0; j < width; j++)
            c[j] += partial[j];
    }
}

static void multiply(struct kit_product p) {
    enum { WIDTH = 256 };
    float *a = malloc(sizeof *a * (size_t)(p.m * p.k)), *b = malloc(sizeof *b * (size_t)(p.k * p.n));
    if (!a || !b)
        first_fault = "out of memory in a matrix product";
    for (int64_t matrix = 0; a && b && matrix < p.batch; matrix++) {
        if (!p.accumulate)
            memset(p.c + matrix * p.m * p.n, 0, sizeof *p.c * (size_t)(p.m * p.n));
        widen(&p, p.a, matrix * p.a_stride, 0, p.m, p.k, a);
        widen(&p, p.b, matrix * p.b_stride, p.b_transposed, p.k, p.n, b);
        KIT_FOR(strip, (p.n + WIDTH - 1) / WIDTH * p.m, {
            int64_t row = strip % p.m, left = strip / p.m * WIDTH;
            multiply_strip(a + row * p.k, b + left, p.c + (matrix * p.m + row) * p.n + left, p.n, p.k,
                           p.n - left < WIDTH ? p.n - left : WIDTH);
        });
    }
    free(a);
    free(b);
}

static void fetch(void *host, const void *device, size_t bytes) {
    memcpy(host, device, bytes);
}

#if defined __AVX512F__
typedef float vector __attribute__((vector_size(64)));
#elif defined __AVX__
typedef float vector __attribute__((vector_size(32)));
#else
typedef float vector __attribute__((vector_size(16)));
#endif

// Independent chains of fused multiply-adds, held in registers. Every dtype is computed as fp32.
static double burn(enum kit_dtype dtype, void *buffer) {
    enum { CHAINS = 12, STEPS = 1 << 20 };
    int threads = omp_get_max_threads();
    (void)dtype;
    KIT_FOR(thread, threads, {
        vector chains[CHAINS], step = (vector){0} + (float)(thread + 1);
        for (int i = 0; i < CHAINS; i++)
            chains[i] = step + (float)i;
        for (int n = 0; n < STEPS; n++)
            _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) chains[i] = chains[i] * 0.5f + step;
        for (int i = 0; i < CHAINS; i++)
            ((vector *)buffer)[thread * CHAINS + i] = chains[i];
    });
    return 2.0 * threads * CHAINS * STEPS * (double)sizeof(vector) / (double)sizeof(float);
}
