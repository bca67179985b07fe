// The judge builds this file for the CPU and for GPUs, so tensors are touched only inside KIT_FOR.

// It is called for the weights and for the inputs in turn. The other pointers are then NULL.
static void generate(struct kit k, struct problem p) {
    float size = k.stress == STRESS_TINY ? 1e-3f : 1;
    if (p.gain)
        KIT_FOR(i, p.cols, { p.gain[i] = kit_uniform(k.key, 0, i, 0.5f, 1.5f); });
    if (p.x)
        KIT_FOR(i, p.rows * p.cols, { p.x[i] = size * kit_normal(k.key, 1, i); });
}

// An element's error is measured against its value or its scale, whichever is larger.
static void reference(struct kit k, struct problem p, struct expected want) {
    float *factor = KIT_SCRATCH(k, float, p.rows);
    KIT_FOR(row, p.rows, {
        double squares = 0;
        for (int64_t i = row * p.cols; i < (row + 1) * p.cols; i++)
            squares += (double)p.x[i] * p.x[i];
        factor[row] = (float)(1 / sqrt(squares / (double)p.cols + 1e-6));
    });
    KIT_FOR(i, p.rows * p.cols, {
        want.y.value[i] = p.x[i] * factor[i / p.cols] * p.gain[i % p.cols];
        want.y.scale[i] = 1e-3f;
    });
}
