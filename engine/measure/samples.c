#include "engine/measure/samples.h"

#include "engine/base/base.h"

#include <math.h>
#include <stdlib.h>

void samples_add(struct samples *samples, double value) {
    size_t at = samples->count++;
    samples->values = reallocate(samples->values, round_up(samples->count, 256), sizeof *samples->values);
    for (; at && samples->values[at - 1] > value; at--)
        samples->values[at] = samples->values[at - 1];
    samples->values[at] = value;
}

double samples_quantile(const struct samples *samples, double fraction) {
    if (!samples->count)
        return 0;
    double rank = fmin(fmax(fraction, 0), 1) * (double)(samples->count - 1);
    double below = samples->values[(size_t)floor(rank)], above = samples->values[(size_t)ceil(rank)];
    return below + (above - below) * (rank - floor(rank));
}

double samples_median(const struct samples *samples) {
    return samples_quantile(samples, 0.5);
}

double samples_mean(const struct samples *samples) {
    double sum = 0;
    for (size_t i = 0; i < samples->count; i++)
        sum += samples->values[i];
    return samples->count ? sum / (double)samples->count : 0;
}

double samples_deviation(const struct samples *samples) {
    double mean = samples_mean(samples), squares = 0;
    for (size_t i = 0; i < samples->count; i++)
        squares += (samples->values[i] - mean) * (samples->values[i] - mean);
    return samples->count > 1 ? sqrt(squares / (double)(samples->count - 1)) : 0;
}

// How many samples fall below the true median is binomial, whatever their distribution.
struct interval samples_interval(const struct samples *samples) {
    double count = (double)samples->count;
    size_t outside = (size_t)fmax(0, floor((count + 1) / 2 - 0.98 * sqrt(count)) - 1);
    return (struct interval){samples->values[outside], samples->values[samples->count - 1 - outside]};
}

double samples_uncertainty(const struct samples *samples) {
    double reach = 0.98 / sqrt((double)samples->count);
    return (samples_quantile(samples, 0.5 + reach) - samples_quantile(samples, 0.5 - reach)) / 2 /
           samples_median(samples);
}

void samples_free(struct samples *samples) {
    free(samples->values);
    *samples = (struct samples){0};
}
