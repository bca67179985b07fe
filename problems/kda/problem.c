enum { QUERY, KEY, VALUE, DECAY, BETA, DIRECTION };
enum { WIDTH = 128, PARTS = 8, REMEMBERED = 48, CHUNK = 64 };

static void generate(struct kit k, struct problem p) {
    int remembers = k.stress == STRESS_LONG_MEMORY;
    float spread = k.stress == STRESS_SMALL_QKV ? 1e-3f : k.stress == STRESS_LARGE_QKV ? 0.2f : 0.1f;
    float decay = remembers ? -5e-4f : k.stress == STRESS_FAST_DECAY ? -0.25f : -0.05f;
    if (!p.q)
        return;
    KIT_FOR(i, p.B * p.T * p.H * WIDTH, {
        int silent = remembers && i / WIDTH / p.H % p.T >= REMEMBERED;
        p.q[i] = float_to_bf16(spread * kit_normal(k.key, QUERY, i));
        p.k[i] = float_to_bf16(k.stress == STRESS_ALIGNED_KEYS
                                   ? (kit_below(k.key, DIRECTION, i % (p.H * WIDTH), 2) ? 0.05f : -0.05f) +
                                         0.03f * kit_normal(k.key, KEY, i)
                                   : spread * (remembers ? 0.25f : 1) * kit_normal(k.key, KEY, i));
        p.v[i] = float_to_bf16(silent ? 0 : spread * kit_normal(k.key, VALUE, i));
        p.g[i] = decay + (remembers ? 1e-3f : 0.1f) * kit_normal(k.key, DECAY, i);
    });
    KIT_FOR(i, p.B * p.T * p.H, {
        float normal = kit_normal(k.key, BETA, i);
        p.beta[i] = float_to_bf16(k.stress == STRESS_GATES ? (float)(normal > 0) : 1 / (1 + expf(-normal)));
    });
}

struct token {
    float decay[WIDTH], key[WIDTH], query[WIDTH];
} __attribute__((aligned(16)));

KIT_FN float total(const float *parts) {
    return parts[0] + parts[1] + (parts[2] + parts[3]) + (parts[4] + parts[5] + (parts[6] + parts[7]));
}

// The tokens are scanned in spans, side by side, or a GPU would have work for only a few thousand threads.
enum { SPAN = KIT_MAX_LANES > 1 ? 64 : 256, MAP_COLUMNS = 2 * WIDTH, MAP_SIZE = WIDTH * MAP_COLUMNS };

// A column of the state depends on no other. This takes one through a span of a head. Columns from WIDTH on
// have no values. `o` and `term_sizes` may be NULL.
KIT_FN void scan_column(struct problem p, const struct token *tokens, int64_t head, int64_t span,
                        int64_t column, float *state, float *o, float *term_sizes) {
    int64_t first = head / p.H * p.T * p.H + head % p.H,
            end = (span + 1) * SPAN < p.T ? (span + 1) * SPAN : p.T;
    for (int64_t at = first + span * SPAN * p.H; at < first + end * p.H; at += p.H) {
        const struct token *token = tokens + at;
        float recalled[PARTS] = {0}, sums[PARTS] = {0}, squares[PARTS] = {0};
        KIT_UNROLL
        for (int d = 0; d < WIDTH; d += PARTS)
            for (int i = 0; i < PARTS; i++) {
                state[d + i] *= token->decay[d + i];
                recalled[i] += state[d + i] * token->key[d + i];
            }
        float value = column < WIDTH ? bf16_to_float(p.v[at * WIDTH + column]) : 0;
        float change = bf16_to_float(p.beta[at]) * (value - total(recalled));
        KIT_UNROLL
        for (int d = 0; d < WIDTH; d += PARTS)
            for (int i = 0; i < PARTS; i++) {
                state[d + i] += token->key[d + i] * change;
                float term = token->query[d + i] * state[d + i];
                sums[i] += term;
                squares[i] += term * term;
            }
        if (o) {
            o[at * WIDTH + column] = total(sums);
            term_sizes[at * WIDTH + column] = sqrtf(total(squares));
        }
    }
}

// A span takes a state S to B + A S. Scanning the columns of [0 I] gives its map [B A], and chaining the maps
// turns each B into the state at its span's end. They are laid out by span, head, row and column.
static const float *span_ends(struct kit k, struct problem p, const struct token *tokens, int64_t spans) {
    int64_t heads = p.B * p.H;
    float *maps = KIT_SCRATCH(k, float, (spans - 1) * heads * MAP_SIZE);
    KIT_FOR(i, (spans - 1) * heads * MAP_COLUMNS, {
        int64_t map = i / MAP_COLUMNS, column = i % MAP_COLUMNS;
        float state[WIDTH];
        KIT_UNROLL
        for (int d = 0; d < WIDTH; d++)
            state[d] = column == WIDTH + d;
        scan_column(p, tokens, map % heads, map / heads, column, state, NULL, NULL);
        KIT_UNROLL
        for (int d = 0; d < WIDTH; d++)
            maps[(map * WIDTH + d) * MAP_COLUMNS + column] = state[d];
    });
    for (int64_t span = 1; span < spans - 1; span++)
        KIT_FOR(i, heads * WIDTH * WIDTH, {
            float *row = maps + span * heads * MAP_SIZE + i / WIDTH * MAP_COLUMNS, sum = 0;
            const float *before = maps + ((span - 1) * heads + i / WIDTH / WIDTH) * MAP_SIZE + i % WIDTH;
            for (int64_t d = 0; d < WIDTH; d++)
                sum += row[WIDTH + d] * before[d * MAP_COLUMNS];
            row[i % WIDTH] += sum;
        });
    return maps;
}

static void reference(struct kit k, struct problem p, struct expected want) {
    int64_t rows = p.B * p.T * p.H;
    struct token *tokens = KIT_SCRATCH(k, struct token, rows);
    KIT_FOR(i, rows * WIDTH, {
        tokens[i / WIDTH].decay[i % WIDTH] = expf(p.g[i]);
        tokens[i / WIDTH].key[i % WIDTH] = bf16_to_float(p.k[i]);
        tokens[i / WIDTH].query[i % WIDTH] = bf16_to_float(p.q[i]) / sqrtf(WIDTH);
    });
    int64_t heads = p.B * p.H, spans = (p.T + SPAN - 1) / SPAN;
    const float *ends = span_ends(k, p, tokens, spans);
    KIT_FOR(i, spans * heads * WIDTH, {
        int64_t map = i / WIDTH, column = i % WIDTH;
        float state[WIDTH];
        KIT_UNROLL
        for (int d = 0; d < WIDTH; d++)
            state[d] = map < heads ? 0 : ends[((map - heads) * WIDTH + d) * MAP_COLUMNS + column];
        scan_column(p, tokens, map % heads, map / heads, column, state, want.o.value, want.o.scale);
    });
    const float *own = kit_reduce_rows(k, KIT_RMS, want.o.value, rows, WIDTH),
                *terms = kit_reduce_rows(k, KIT_RMS, want.o.scale, rows, WIDTH);
    const float *decays = kit_reduce_rows(k, KIT_SUM, p.g, rows, WIDTH);
    float *scales = KIT_SCRATCH(k, float, rows);
    KIT_FOR(row, rows, {
        float summed = 0; // over the chunk so far: rounding a large exponent costs more
        for (int64_t back = 0; back <= row / p.H % CHUNK; back++)
            summed += decays[row - back * p.H] / WIDTH;
        scales[row] = fmaxf(own[row], terms[row]) * fmaxf(1, fabsf(summed) / 2.5f);
    });
    KIT_FOR_ELEMENTS(row, at, rows, WIDTH, { want.o.scale[at] = scales[row]; });
}
