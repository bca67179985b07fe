#include "problem.h"

#include <math.h>

void solve(const struct problem *p) {
    for (int64_t row = 0; row < p->rows; row++) {
        const float *x = p->x + row * p->cols;
        double squares = 0;
        for (int64_t col = 0; col < p->cols; col++)
            squares += (double)x[col] * x[col];
        float factor = (float)(1 / sqrt(squares / (double)p->cols + 1e-6));
        for (int64_t col = 0; col < p->cols; col++)
            p->y[row * p->cols + col] = x[col] * factor * p->gain[col];
    }
}
