// Measured times, in nanoseconds, kept in order.
#pragma once

#include <stddef.h>

struct samples {
    double *values;
    size_t count;
};

void samples_add(struct samples *samples, double value);
double samples_quantile(const struct samples *samples, double fraction); // interpolated; 0 if there are none
double samples_median(const struct samples *samples);
double samples_mean(const struct samples *samples);
double samples_deviation(const struct samples *samples); // with the divisor n - 1
struct interval {
    double low, high;
};
// Holds the true median at least 95 times in 100, from six samples on. There must be one.
struct interval samples_interval(const struct samples *samples);
// About half the width of that, as a fraction of the median; it changes smoothly with the count.
double samples_uncertainty(const struct samples *samples);
void samples_free(struct samples *samples);
