enum { X, X_PHASE, CACHE, ROW_KEPT, OUTLIER, Q_DOWN, KV_DOWN, Q_UP, KV_UP, OUT };
enum { LATENT = 512, ROTARY = 64, ROW = LATENT + ROTARY, HEAD = 128, QUERY = HEAD + ROTARY };

KIT_FN float input_value(struct kit k, int64_t b, int64_t i) {
    float normal = kit_normal(k.key, X, i);
    if (k.stress == STRESS_SPARSE_X) // 64 rows cover every column
        return (i + b + kit_below(k.key, X_PHASE, 0, 64)) % 64 ? 0 : copysignf(8, normal);
    return k.stress == STRESS_SMALL ? normal * 1e-3f : normal;
}

// `row` counts across the batch, and j within one element.
KIT_FN int is_filled(struct kit k, int64_t prefill, int64_t row, int64_t j) {
    if (j >= prefill)
        return k.stress == STRESS_STALE_ROWS;
    return (k.stress != STRESS_SPARSE_CACHE && k.stress != STRESS_STALE_ROWS) || j == 0 || j == prefill - 1 ||
           kit_below(k.key, ROW_KEPT, row, prefill) < 14;
}

KIT_FN void fill_row(struct kit k, struct problem p, int64_t row, int64_t lane, int64_t lanes) {
    int64_t j = row % p.max_seq_len;
    int filled = is_filled(k, p.prefill, row, j);
    int outlier = k.stress == STRESS_OUTLIER && kit_below(k.key, OUTLIER, row, p.prefill) < 4 && filled;
    for (int64_t col = lane; col < ROW; col += lanes) {
        float value = filled ? kit_normal(k.key, CACHE, row * ROW + col) : 0;
        value = outlier && col < LATENT ? copysignf(300, value) : value;
        p.kv_cache[row * ROW + col] = float_to_bf16(k.stress == STRESS_SMALL ? value * 1e-3f : value);
    }
}

static void fill_weight(struct kit k, int stream, problem_bf16 *weight, int64_t rows, int64_t cols) {
    float spread = 1 / sqrtf((float)cols);
    KIT_FOR(i, rows * cols, { weight[i] = float_to_bf16(spread * kit_normal(k.key, stream, i)); });
}

static void generate(struct kit k, struct problem p) {
    int64_t lanes = kit_lanes(ROW);
    if (p.x) {
        KIT_FOR(i, p.batchsize * p.dim, { p.x[i] = float_to_bf16(input_value(k, i / p.dim, i)); });
        KIT_FOR(i, p.batchsize * p.max_seq_len * lanes, { fill_row(k, p, i / lanes, i % lanes, lanes); });
        return;
    }
    fill_weight(k, Q_DOWN, p.Q_proj_down_weight, p.dq, p.dim);
    fill_weight(k, KV_DOWN, p.KV_proj_down_weight, ROW, p.dim);
    fill_weight(k, Q_UP, p.Q_proj_up_weight, p.n_heads * QUERY, p.dq);
    fill_weight(k, KV_UP, p.KV_proj_up_weight, p.n_heads * 2 * HEAD, LATENT);
    fill_weight(k, OUT, p.wo_weight, p.dim, p.n_heads * HEAD);
}

// The product of floats with a bf16 matrix, in new scratch memory. The floats go in as two bf16 halves, which
// keeps 16 bits of each at the speed of tensor cores. `b` holds `batch` matrices, `b_stride` apart.
static float *multiply(struct kit k, const float *a, const problem_bf16 *b, int transposed, int64_t m,
                       int64_t n, int64_t depth, int64_t batch, int64_t b_stride) {
    int64_t inputs = batch * m * depth, outputs = batch * m * n;
    problem_bf16 *half = KIT_SCRATCH(k, problem_bf16, inputs);
    float *c = KIT_SCRATCH(k, float, outputs);
    for (int low = 0; low < 2; low++) {
        struct kit_product product = {KIT_BF16, half,  b,         c,        m,          n,
                                      depth,    batch, m * depth, b_stride, transposed, low};
        KIT_FOR(i, inputs, { half[i] = float_to_bf16(low ? a[i] - round_to_bf16(a[i]) : a[i]); });
        k.multiply(product);
    }
    return c;
}

// From [outer][inner][stride] to [inner][outer][width], in new scratch memory.
static float *swap_axes(struct kit k, const float *from, int64_t outer, int64_t inner, int64_t stride,
                        int64_t width) {
    int64_t rows = outer * inner, count = rows * width;
    float *to = KIT_SCRATCH(k, float, count);
    KIT_FOR_ELEMENTS(row, at, rows, width,
                     { to[at] = from[(row % outer * inner + row / outer) * stride + at - row * width]; });
    return to;
}

// Entry i of a rotated vector, from the unrotated entry and its partner.
KIT_FN float rotate(float entry, float partner, int i, int64_t position, float base) {
    float theta = round_to_bf16(powf(base, (float)-(i % 32) / 32));
    float angle = round_to_bf16(round_to_bf16((float)position) * theta);
    return entry * cosf(angle) + (i < 32 ? -partner : partner) * sinf(angle);
}

static void expect_cache(struct kit k, struct problem p, const float *new_rows, struct kit_expected want) {
    const float *rms = kit_reduce_rows(k, KIT_RMS, new_rows, p.batchsize, ROW);
    KIT_FOR(i, p.batchsize * p.max_seq_len * ROW, {
        want.value[i] = bf16_to_float(p.kv_cache[i]);
        want.scale[i] = KIT_EXACT;
    });
    KIT_FOR(i, p.batchsize * ROW, {
        int64_t at = (i / ROW * p.max_seq_len + p.prefill) * ROW + i % ROW;
        want.value[at] = new_rows[i];
        want.scale[at] = rms[i / ROW];
    });
}

// [batch][length][ROW]: the updated cache with its rotary keys rotated, and zeros past the new token.
static const problem_bf16 *make_keys(struct kit k, struct problem p, const float *cache, int64_t length,
                                     float base) {
    int64_t rows = p.batchsize * length, count = rows * ROW;
    problem_bf16 *keys = KIT_SCRATCH(k, problem_bf16, count);
    KIT_FOR_ELEMENTS(row, at, rows, ROW, {
        int j = (int)row % (int)length, col = (int)(at - row * ROW);
        const float *cached = cache + ((int)row / (int)length * p.max_seq_len + j) * ROW;
        keys[at] =
            float_to_bf16(j > p.prefill  ? 0
                          : col < LATENT ? cached[col]
                                         : rotate(round_to_bf16(cached[col]), round_to_bf16(cached[col ^ 32]),
                                                  col - LATENT, j, base));
    });
    return keys;
}

// [batch][head][ROW]: each head's query with WK folded in, and then its rotated part.
static const float *make_queries(struct kit k, struct problem p, const float *x, float base) {
    int64_t batch = p.batchsize, heads = p.n_heads, count = batch * heads * ROW;
    const float *down = multiply(k, x, p.Q_proj_down_weight, 1, batch, p.dq, p.dim, 1, 0);
    const float *q = multiply(k, down, p.Q_proj_up_weight, 1, batch, heads * QUERY, p.dq, 1, 0);
    const float *folded = multiply(k, swap_axes(k, q, batch, heads, QUERY, HEAD), p.KV_proj_up_weight, 0,
                                   batch, LATENT, HEAD, heads, 2 * HEAD * LATENT);
    float *queries = KIT_SCRATCH(k, float, count);
    KIT_FOR(i, count, {
        int64_t row = i / ROW;
        int col = (int)(i % ROW) - LATENT;
        const float *rotary = q + row * QUERY + HEAD;
        queries[i] = (col < 0 ? folded[(row % heads * batch + row / heads) * LATENT + i % ROW]
                              : rotate(rotary[col], rotary[col ^ 32], col, p.prefill, base)) /
                     sqrtf(QUERY);
    });
    return queries;
}

struct decoded {
    const float *y, *scores, *weights; // the last two are [batch][head][length]
    int64_t length;
};

// How far rounding a row's score moves its weight. An outlier's score is off by up to 10 however small it is,
// which multiplies the odds by e^10: a head that is within that of a tie may go either way, and the others do
// not move.
KIT_FN float sway(float score, float weight, float size) {
    return size > 32 ? 200 * fminf(1, 20000 * weight * (1 - weight)) : weight * score;
}

static void expect_y(struct kit k, struct problem p, struct decoded d, const float *cache,
                     struct kit_expected want) {
    int64_t lanes = kit_lanes(p.prefill), each = p.n_heads * lanes, count = p.batchsize * each;
    const float *sizes = kit_reduce_rows(k, KIT_RMS, cache, p.batchsize * p.max_seq_len, ROW);
    float *shares = KIT_SCRATCH(k, float, count), *squares = KIT_SCRATCH(k, float, count);
    KIT_FOR(i, count, {
        float all = 0, scored = 0;
        for (int64_t j = i % lanes, first = i / lanes * d.length; j <= p.prefill; j += lanes) {
            float weight = d.weights[first + j], size = sizes[i / each * p.max_seq_len + j];
            float term = weight * size, moved = sway(d.scores[first + j], weight, size) * size;
            all += term * term;
            scored += moved * moved;
        }
        shares[i] = all;
        squares[i] = scored;
    });
    const float *all = kit_reduce_rows(k, KIT_SUM, shares, p.batchsize, each),
                *scored = kit_reduce_rows(k, KIT_SUM, squares, p.batchsize, each),
                *rms = kit_reduce_rows(k, KIT_RMS, d.y, p.batchsize, p.dim);
    KIT_FOR_ELEMENTS(b, at, p.batchsize, p.dim, {
        want.value[at] = d.y[at];
        want.scale[at] = rms[b] * fmaxf(1, sqrtf(scored[b] / all[b]) / 2.5f);
    });
}

static const float *widen_x(struct kit k, struct problem p) {
    int64_t inputs = p.batchsize * p.dim;
    float *x = KIT_SCRATCH(k, float, inputs);
    KIT_FOR(i, inputs, { x[i] = bf16_to_float(p.x[i]); });
    return x;
}

// From the updated cache.
static struct decoded decode(struct kit k, struct problem p, const float *cache, float base) {
    int64_t batch = p.batchsize, heads = p.n_heads;
    int64_t length = p.prefill / 64 * 64 + 64; // tensor cores want aligned rows
    const problem_bf16 *keys = make_keys(k, p, cache, length, base);
    float *scores = multiply(k, make_queries(k, p, widen_x(k, p), base), keys, 1, heads, length, ROW, batch,
                             length * ROW);
    KIT_FOR(row, batch * heads, {
        for (int64_t j = p.prefill + 1; j < length; j++)
            scores[row * length + j] = -INFINITY;
    });
    int64_t count = batch * heads * length;
    float *weights = KIT_SCRATCH(k, float, count);
    kit_softmax_rows(k, scores, weights, batch * heads, length);
    const float *mixed = multiply(k, weights, keys, 0, heads, ROW, length, batch, length * ROW);
    const float *o =
        multiply(k, swap_axes(k, mixed, batch, heads, ROW, LATENT), p.KV_proj_up_weight + HEAD * LATENT, 1,
                 batch, HEAD, LATENT, heads, 2 * HEAD * LATENT);
    const float *y = multiply(k, swap_axes(k, o, heads, batch, HEAD, HEAD), p.wo_weight, 1, batch, p.dim,
                              heads * HEAD, 1, 0);
    struct decoded decoded = {y, scores, weights, length};
    return decoded;
}

static void reference(struct kit k, struct problem p, struct expected want) {
    expect_cache(k, p, multiply(k, widen_x(k, p), p.KV_proj_down_weight, 1, p.batchsize, ROW, p.dim, 1, 0),
                 want.kv_cache);
    expect_y(k, p, decode(k, p, want.kv_cache.value, 9984), want.kv_cache.value, want.y);
}

// The RMS error of the kernel's worst row, were `y` the answer.
static float distance(struct kit k, struct problem p, struct expected want, const float *y) {
    int64_t count = p.batchsize * p.dim;
    float *errors = KIT_SCRATCH(k, float, count), worst;
    KIT_FOR(i, count,
            { errors[i] = fminf(fabsf(bf16_to_float(want.got_y[i]) - y[i]) / want.y.scale[i], 1); });
    const float *rows = kit_reduce_rows(k, KIT_RMS, errors, p.batchsize, p.dim);
    k.fetch(&worst, kit_reduce_rows(k, KIT_LARGEST, rows, 1, p.batchsize), sizeof worst);
    return worst;
}

// The two bases give answers as far apart as fp8 arithmetic is from either, so one bound cannot cover both.
static void compare(struct kit k, struct problem p, struct expected want) {
    float from_first = distance(k, p, want, want.y.value);
    if (from_first < 0.008f)
        return;
    const float *second = decode(k, p, want.kv_cache.value, 10000).y;
    if (distance(k, p, want, second) < fminf(from_first, 0.1f))
        KIT_FOR(i, p.batchsize * p.dim, { want.y.value[i] = second[i]; });
}
