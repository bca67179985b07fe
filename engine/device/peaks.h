// A device's roofs: its memory bandwidth, and its dense arithmetic rate at each precision.
#pragma once

#include "engine/device/device.h"
#include "engine/problem/problem.h"

enum { PEAK_BANDWIDTH = PRECISION_COUNT, PEAK_COUNT };

struct peaks {
    double values[PEAK_COUNT]; // TFLOP/s by precision, then GB/s
    const char *source;        // "table", "measured" or "given"
};

bool peaks_are_measured(const struct peaks *peaks);
bool peaks_from_table(const struct device *device, struct peaks *peaks);
// "bandwidth=GB/S,fp32=TFLOP/S,...". A precision that is left out takes the value of the one before it.
int peaks_parse(const char *list, struct peaks *peaks, struct error *error);
cJSON *peaks_to_json(const struct peaks *peaks);
bool peaks_from_json(const cJSON *json, struct peaks *peaks); // as measured ones

// The least time in nanoseconds that each roof allows.
double peaks_compute_ns(const struct peaks *peaks, enum precision precision, double flops);
double peaks_memory_ns(const struct peaks *peaks, double bytes);
