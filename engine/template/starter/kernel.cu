#include "problem.h"

// One warp takes a row.
__global__ void normalise(struct problem p) {
    const float *x = p.x + blockIdx.x * p.cols;
    double squares = 0;
    for (int col = threadIdx.x; col < p.cols; col += 32)
        squares += (double)x[col] * x[col];
    for (int distance = 16; distance; distance /= 2)
        squares += __shfl_xor_sync(~0U, squares, distance);
    float factor = rsqrt(squares / p.cols + 1e-6);
    for (int col = threadIdx.x; col < p.cols; col += 32)
        p.y[blockIdx.x * p.cols + col] = x[col] * factor * p.gain[col];
}

void solve(const struct problem *p) {
    normalise<<<p->rows, 32, 0, p->stream>>>(*p);
}
