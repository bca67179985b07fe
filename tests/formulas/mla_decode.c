#include "tests/formulas/formulas.h"

#include <string.h>

enum { X, CACHE, Q_DOWN, KV_DOWN, Q_UP, KV_UP, WO };
enum { LATENT = 512, ROW = 576, HEAD = 128, QUERY = 192, MAX_HEADS = 128, LONGEST = 8192 };

// The table of GPU MODE's reference, as bf16 bits.
static const uint16_t thetas[32] = {0x3f80, 0x3f40, 0x3f10, 0x3ed8, 0x3ea2, 0x3e73, 0x3e36, 0x3e09,
                                    0x3dcd, 0x3d9a, 0x3d66, 0x3d2d, 0x3d02, 0x3cc2, 0x3c92, 0x3c5b,
                                    0x3c24, 0x3bf6, 0x3bb8, 0x3b8a, 0x3b4f, 0x3b1c, 0x3ae9, 0x3aaf,
                                    0x3a83, 0x3a45, 0x3a14, 0x39dd, 0x39a6, 0x3979, 0x393b, 0x390c};

static double x[LONGEST], rows[LONGEST][ROW], sizes[LONGEST], shares, squared_scores;

static double dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void project(int weight, int64_t first_row, int64_t count, const double *in, int64_t cols,
                    double *out) {
    for (int64_t row = 0; row < count; row++) {
        double sum = 0;
        for (int64_t col = 0; col < cols; col++)
            sum += at(weight, (first_row + row) * cols + col) * in[col];
        out[row] = sum;
    }
}

static void rotate(double *z, int64_t position) {
    for (int i = 0; i < 32; i++) {
        double theta = ldexp(128 + thetas[i] % 128, (thetas[i] >> 7) - 134);
        double angle = nearest_bf16(nearest_bf16((double)position) * theta), low = z[i], high = z[i + 32];
        z[i] = low * cos(angle) - high * sin(angle);
        z[i + 32] = high * cos(angle) + low * sin(angle);
    }
}

// Turns scores into weights, and adds to the sums that the scale is made from.
static void weigh(double *weights, int64_t length) {
    double scores[LONGEST];
    memcpy(scores, weights, sizeof *scores * (size_t)length);
    normalise_scores(weights, length);
    for (int64_t j = 0; j < length; j++) {
        double tie = fmin(1, 20000 * weights[j] * (1 - weights[j]));
        shares += pow(weights[j] * sizes[j], 2);
        squared_scores += pow(sizes[j] * (sizes[j] > 32 ? 200 * tie : weights[j] * scores[j]), 2);
    }
}

// As published: every key and value is expanded.
static void attend_expanded(int64_t head, const double *query, int64_t length, double *o) {
    double weights[LONGEST], expanded[HEAD];
    for (int64_t j = 0; j < length; j++) {
        project(KV_UP, head * 2 * HEAD, HEAD, rows[j], LATENT, expanded);
        weights[j] =
            (dot(query, expanded, HEAD) + dot(query + HEAD, rows[j] + LATENT, ROW - LATENT)) / sqrt(QUERY);
    }
    weigh(weights, length);
    memset(o, 0, sizeof expanded);
    for (int64_t j = 0; j < length; j++) {
        project(KV_UP, (head * 2 + 1) * HEAD, HEAD, rows[j], LATENT, expanded);
        for (int d = 0; d < HEAD; d++)
            o[d] += weights[j] * expanded[d];
    }
}

// The same sums in another order, for shapes at which the expansion would take hours.
static void attend_folded(int64_t head, const double *query, int64_t length, double *o) {
    double weights[LONGEST], folded[ROW] = {0}, mixed[LATENT] = {0};
    for (int i = 0; i < HEAD * LATENT; i++)
        folded[i % LATENT] += query[i / LATENT] * at(KV_UP, head * 2 * HEAD * LATENT + i);
    memcpy(folded + LATENT, query + HEAD, sizeof(double[ROW - LATENT]));
    for (int64_t j = 0; j < length; j++)
        weights[j] = dot(folded, rows[j], ROW) / sqrt(QUERY);
    weigh(weights, length);
    for (int64_t j = 0; j < length; j++)
        for (int col = 0; col < LATENT; col++)
            mixed[col] += weights[j] * rows[j][col];
    project(KV_UP, (head * 2 + 1) * HEAD, HEAD, mixed, LATENT, o);
}

static void make_new_row(int64_t b, int64_t dim, double *row) {
    for (int64_t i = 0; i < dim; i++)
        x[i] = at(X, b * dim + i);
    project(KV_DOWN, 0, ROW, x, dim, row);
}

// Returns the scale.
static double decode(const int64_t *dims, int64_t b, double *y) {
    static double down[LONGEST], o[MAX_HEADS * HEAD];
    int64_t dim = dims[1], dq = dims[2], prefill = dims[3], heads = dims[4];
    shares = squared_scores = 0;
    make_new_row(b, dim, rows[prefill]);
    for (int64_t j = 0; j <= prefill; j++) {
        for (int col = 0; col < ROW; col++)
            rows[j][col] =
                j < prefill ? at(CACHE, (b * dims[5] + j) * ROW + col) : nearest_bf16(rows[j][col]);
        sizes[j] = root_mean_square(rows[j], ROW);
        rotate(rows[j] + LATENT, j);
        for (int col = LATENT; col < ROW; col++)
            rows[j][col] = nearest_bf16(rows[j][col]); // as published
    }
    project(Q_DOWN, 0, dq, x, dim, down);
    for (int64_t head = 0; head < heads; head++) {
        double query[QUERY];
        project(Q_UP, head * QUERY, QUERY, down, dq, query);
        rotate(query + HEAD, prefill);
        (heads * prefill <= 200 ? attend_expanded : attend_folded)(head, query, prefill + 1, o + head * HEAD);
    }
    project(WO, 0, dim, o, heads * HEAD, y);
    return root_mean_square(y, dim) * fmax(1, sqrt(squared_scores / shares) / 2.5);
}

struct truth mla_decode(struct question q) {
    static double row[LONGEST], scale;
    if (q.tensor != CACHE) {
        scale = q.new_row ? decode(q.dims, q.index / q.dims[1], row) : scale;
        return (struct truth){row[q.index % q.dims[1]], scale};
    }
    if (q.index / ROW % q.dims[5] != q.dims[3])
        return (struct truth){at(CACHE, q.index), EXACT};
    if (q.new_row)
        make_new_row(q.index / ROW / q.dims[5], q.dims[1], row);
    return (struct truth){row[q.index % ROW], root_mean_square(row, ROW)};
}
