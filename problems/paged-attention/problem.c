enum { QUERY, CACHE, PAGE, SHARED, LENGTH, LENGTH_KIND, SIGN, LEVEL };

KIT_FN int64_t pages_each(struct problem p) {
    return (p.seq_len + p.page_size - 1) / p.page_size;
}

KIT_FN int is_ragged(struct kit k) {
    return k.stress == STRESS_RAGGED || k.stress == STRESS_SHARED_PAGES;
}

KIT_FN float spread(struct kit k) {
    return k.stress == STRESS_SMALL                   ? 1e-3f
           : k.stress == STRESS_SHARP                 ? 2
           : k.stress == STRESS_LARGE || is_ragged(k) ? 0.8f
                                                      : 0.1f;
}

// Short lengths leave most splits of a sequence empty, and those beside a page's edge test the mask.
KIT_FN int64_t ragged_length(struct kit k, struct problem p, int64_t b) {
    int64_t any = kit_below(k.key, LENGTH, b, p.seq_len), kind = kit_below(k.key, LENGTH_KIND, b, 8);
    int64_t length = kind == 0  ? 1
                     : kind < 3 ? 1 + any % (3 * p.page_size)
                     : kind < 5 ? any / p.page_size * p.page_size + kind - 3
                                : 1 + any;
    return length < 1 ? 1 : length;
}

// Rounding such large scores is allowed much error. So the tokens of the lower level have large values, which
// show if a kernel clamps both levels to one.
KIT_FN float shifted_entry(struct kit k, struct problem p, int64_t row, int64_t at) {
    int64_t col = at - row * 2 * p.head_dim, low = kit_below(k.key, LEVEL, row, 2);
    if (col == 0)
        return low ? 40 : 48;
    return spread(k) * kit_normal(k.key, CACHE, at) * (low && col >= p.head_dim ? 64.0f : 1.0f);
}

static void generate(struct kit k, struct problem p) {
    int64_t used = p.batch * pages_each(p), pool = used + 8 > 64 ? used + 8 : 64,
            shifted = k.stress == STRESS_SHIFTED;
    if (!p.query)
        return;
    KIT_FOR_ELEMENTS(head, at, p.batch * p.num_heads, p.head_dim, {
        float shift = (head / p.num_heads + kit_below(k.key, SIGN, 0, 2)) % 2 ? 32 : -32;
        p.query[at] = float_to_bf16(
            shifted && at == head * p.head_dim ? shift : spread(k) * kit_normal(k.key, QUERY, at));
    });
    KIT_FOR_ELEMENTS(row, at, pool * p.page_size * p.num_kv_heads, 2 * p.head_dim, {
        p.kv_cache[at] =
            float_to_bf16(shifted ? shifted_entry(k, p, row, at) : spread(k) * kit_normal(k.key, CACHE, at));
    });
    KIT_FOR(i, used, {
        int64_t entry = k.stress == STRESS_SHARED_PAGES ? kit_below(k.key, SHARED, i, pages_each(p) + 1) : i;
        p.block_table[i] = (int32_t)kit_shuffle(k.key, PAGE, entry, pool);
    });
    KIT_FOR(b, p.batch, { p.seq_lens[b] = (int32_t)(is_ragged(k) ? ragged_length(k, p, b) : p.seq_len); });
}

// The key and value that a head, counted across the batch, reads for token t.
KIT_FN const problem_bf16 *cached(struct problem p, int head, int t) {
    int page_size = (int)p.page_size, heads = (int)p.num_heads, kv_heads = (int)p.num_kv_heads;
    int pages = ((int)p.seq_len + page_size - 1) / page_size;
    int64_t slot = p.block_table[head / heads * pages + t / page_size] * page_size + t % page_size;
    return p.kv_cache + (slot * kv_heads + head % heads / (heads / kv_heads)) * 2 * p.head_dim;
}

// `size` is what the token adds to the square of the scale, for each unit of its weight squared.
KIT_FN void score_token(struct problem p, int head, int t, float *score, float *size) {
    const problem_bf16 *query = p.query + head * p.head_dim, *row = cached(p, head, t);
    float width = (float)p.head_dim, sum = 0, squares = 0, value_squares = 0;
    for (int64_t d = 0; d < p.head_dim; d++) {
        float term = bf16_to_float(query[d]) * bf16_to_float(row[d]),
              value = bf16_to_float(row[p.head_dim + d]);
        sum += term;
        squares += term * term;
        value_squares += value * value;
    }
    *score = t < p.seq_lens[head / p.num_heads] ? sum / sqrtf(width) : -INFINITY;
    *size = value_squares / width * (1 + (squares + sum * sum) / width);
}

enum { STRIP = 8, PARTS = 16 };

// One part of the tokens, for STRIP neighbouring elements of a head's output.
KIT_FN void mix_values(struct problem p, const float *weights, int64_t first, int part, float *sums) {
    int head = (int)(first / p.head_dim);
    float own[STRIP] = {0};
    for (int t = part; t < p.seq_len; t += PARTS) {
        const problem_bf16 *value = cached(p, head, t) + p.head_dim + first % p.head_dim;
        for (int d = 0; d < STRIP; d++)
            own[d] += weights[head * p.seq_len + t] * bf16_to_float(value[d]);
    }
    for (int d = 0; d < STRIP; d++)
        sums[(first + d) * PARTS + part] = own[d];
}

static void reference(struct kit k, struct problem p, struct expected want) {
    int64_t heads = p.batch * p.num_heads, scores = heads * p.seq_len, outputs = heads * p.head_dim,
            strips = outputs / STRIP;
    float *weights = KIT_SCRATCH(k, float, scores), *sizes = KIT_SCRATCH(k, float, scores),
          *parts = KIT_SCRATCH(k, float, outputs *PARTS);
    KIT_FOR(i, scores, { // neighbours are heads that read the same row
        int64_t at = i % heads * p.seq_len + i / heads;
        score_token(p, (int)(i % heads), (int)(i / heads), weights + at, sizes + at);
    });
    kit_softmax_rows(k, weights, weights, heads, p.seq_len);
    KIT_FOR(i, strips * PARTS, { mix_values(p, weights, i % strips * STRIP, (int)(i / strips), parts); });
    KIT_FOR(i, scores, { sizes[i] *= weights[i] * weights[i]; });
    const float *sums = kit_reduce_rows(k, KIT_SUM, parts, outputs, PARTS),
                *squares = kit_reduce_rows(k, KIT_SUM, sizes, heads, p.seq_len);
    KIT_FOR(i, outputs, {
        want.out.value[i] = sums[i];
        want.out.scale[i] = sqrtf(squares[i / p.head_dim]);
    });
}
