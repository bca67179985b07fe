// Whether a shape's times can be believed: the `floor` and `clock` checks, and the calibration behind them.
// docs/timing.md gives the method.
#pragma once

#include "engine/trial/trial.h"

// Times empty calls at each timed shape, and tests the clock against a liar. The submission is not loaded
// yet.
int clock_calibrate(struct trial *trial);
// Checks the times of the resident shape, which is scored shape `shape`. It may play more rounds.
int clock_check(struct trial *trial, int shape);
// How much longer the kernel takes in a bracket than it claims when primed. Each is less its empty call.
double clock_excess_ns(const struct timing *timing);
// The time that is scored: the median, but never less than the empty call's, nor than the brackets show.
double clock_scored_ns(const struct timing *timing);
double clock_geometric_mean_ns(const struct trial *trial); // of those, in whole nanoseconds; 0 if none
