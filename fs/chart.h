// Draws axes and marks in SVG, and knows nothing of what they show. A function that takes a chart goes by its
// axes' own units, and any other by pixels.
#pragma once

#include "engine/base/text.h"

struct axis {
    const char *title;
    double low, high;
    bool logarithmic, whole; // `whole`: ticks fall on whole numbers only
};

struct chart {
    struct text *out;
    double left, top, width, height; // in pixels
    struct axis x, y;
};

// The style sheet defines these classes: title, note, roof, best, pass, unranked and failed.
void chart_begin(struct text *out, int width, int height);
void chart_end(struct text *out);
// Takes any text, and escapes it.
void chart_text(struct text *out, double x, double y, const char *attributes, const char *pattern, ...)
    PRINTF(5, 6);
void chart_dot(struct text *out, double x, double y, const char *style);

double chart_x(const struct chart *chart, double value);
double chart_y(const struct chart *chart, double value);
void chart_axes(const struct chart *chart);
void chart_line(const struct chart *chart, const char *style, double x1, double y1, double x2, double y2);
