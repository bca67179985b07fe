// The arithmetic of problem.json: whole numbers, dimensions, + - * and parentheses, and a / that rounds down.
// It needs only the C library, so that the Python runner can use it too.
#pragma once

#include <stdint.h>

struct variables {
    const char *const *names;
    const int64_t *values;
    int count;
};

struct evaluation {
    double value;
    const char *complaint; // NULL unless the expression is malformed
    int position;          // of the fault, from 1
};

struct evaluation expression_evaluate(const char *expression, const struct variables *variables);
