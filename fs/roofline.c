#include "fs/roofline.h"

#include "engine/device/peaks.h"
#include "engine/job/result.h"
#include "engine/store/runs.h"
#include "fs/chart.h"

#include <math.h>

enum {
    WIDTH = 1040,
    LEFT = 80,
    RIGHT = 600,
    TOP = 76,
    SIDE = 410,
    TALL = 290,
    KEY = TOP + TALL + 66,
    LINE = 18,
    MOST_ATTEMPTS = 1000, // the newest
};

static double intensity(const cJSON *shape) {
    return json_number(shape, "flops") / json_number(shape, "bytes");
}

static double teraflops(const cJSON *result, const cJSON *shape) {
    return json_number(shape, "flops") / result_shape_ns(result, shape) / 1e3;
}

static void include(struct axis *axis, double value) {
    axis->low = fmin(axis->low, value / 3);
    axis->high = fmax(axis->high, value * 3);
}

static void describe_shape(const cJSON *result, const cJSON *shape, int index, struct text *out) {
    SCOPED_TEXT dims = {0};
    result_shape_dims(shape, &dims);
    chart_text(out, LEFT, KEY + LINE * (index + 1), "",
               "%d:%s \xe2\x80\x94 %.1f \xc2\xb5s, %.3g of the %s roof", index + 1, text_string(&dims),
               result_shape_ns(result, shape) / 1e3, result_shape_fraction(result, shape),
               json_string(shape, "roof"));
}

// Shapes that lie together share one label.
static void label_shape(const struct chart *chart, const cJSON *result, const cJSON *shape) {
    SCOPED_TEXT label = {0};
    double x = chart_x(chart, intensity(shape)), y = chart_y(chart, teraflops(result, shape));
    int number = 1;
    for (const cJSON *other = json_get(result, "shapes")->child; other; other = other->next, number++) {
        if (hypot(chart_x(chart, intensity(other)) - x, chart_y(chart, teraflops(result, other)) - y) > 12)
            continue;
        if (!label.size && other != shape)
            return;
        text_printf(&label, "%s%d", label.size ? ", " : "", number);
    }
    chart_text(chart->out, x + 10, y + 16, "", "%s", text_string(&label));
}

static void draw_roofline(const struct peaks *peaks, enum precision precision, const cJSON *result,
                          struct text *out) {
    double peak = peaks->values[precision], slope = peaks->values[PEAK_BANDWIDTH] / 1e3, ridge = peak / slope;
    struct chart chart = {out,
                          LEFT,
                          TOP,
                          SIDE,
                          TALL,
                          {"FLOPs per byte", ridge / 10, ridge * 10, .logarithmic = true},
                          {"TFLOP/s", peak / 10, peak * 3, .logarithmic = true}};
    const cJSON *shapes = json_get(result, "shapes"), *shape;
    int index = 0;
    cJSON_ArrayForEach(shape, shapes) {
        include(&chart.x, intensity(shape));
        include(&chart.y, teraflops(result, shape));
    }
    chart.y.low = fmin(chart.y.low, slope * chart.x.low);
    chart_axes(&chart);
    chart_line(&chart, "roof", chart.x.low, slope * chart.x.low, ridge, peak);
    chart_line(&chart, "roof", ridge, peak, chart.x.high, peak);
    chart_text(out, LEFT + 8, TOP + LINE, "", "roofs: %.4g GB/s, and %.4g TFLOP/s in %s",
               peaks->values[PEAK_BANDWIDTH], peak, precision_names[precision]);
    cJSON_ArrayForEach(shape, shapes) {
        chart_dot(out, chart_x(&chart, intensity(shape)), chart_y(&chart, teraflops(result, shape)), "pass");
        label_shape(&chart, result, shape);
        describe_shape(result, shape, index++, out);
    }
}

// A pass in mode test has no score to show.
static bool is_attempt(const struct run *run) {
    return run && run_is_comparable(run) && (run->score > 0 || run->verdict != VERDICT_PASS);
}

static bool is_ranked(const struct run *run) {
    return run->path->mode == MODE_FULL && run->index->best && run->clock == run->index->best->clock;
}

static void draw_attempts(const struct run_index *index, struct text *out) {
    static const char *const styles[] = {"pass", "unranked", "failed"}, *const meanings[] = {"mode full",
                                                                                             "other modes",
                                                                                             "failed"};
    unsigned first = index->last_number > MOST_ATTEMPTS ? index->last_number - MOST_ATTEMPTS + 1 : 1;
    double most = 0, best = 0, since = 0;
    for (unsigned number = first; number <= index->last_number; number++)
        most = is_attempt(index->runs[number]) ? fmax(most, index->runs[number]->score) : most;
    struct chart chart = {out,
                          RIGHT,
                          TOP,
                          SIDE,
                          TALL,
                          {"run", first - 0.5, index->last_number + 0.5 + !index->last_number, .whole = true},
                          {"score", 0, .high = most > 0 ? most * 1.1 : 1}};
    chart_text(out, RIGHT, TOP - 12, "", "Score of each attempt, and the best so far");
    chart_axes(&chart);
    for (unsigned number = first; number <= index->last_number; number++) {
        const struct run *run = index->runs[number];
        if (!is_attempt(run))
            continue;
        if (is_ranked(run) && run->score > best) {
            if (best > 0) {
                chart_line(&chart, "best", since, best, number, best);
                chart_line(&chart, "best", number, best, number, run->score);
            }
            best = run->score, since = number;
        }
        chart_dot(out, chart_x(&chart, number), chart_y(&chart, run->score),
                  styles[run->verdict != VERDICT_PASS ? 2 : !is_ranked(run)]);
    }
    if (best > 0)
        chart_line(&chart, "best", since, best, chart.x.high, best);
    for (int i = 0; i < 3; i++) {
        chart_dot(out, RIGHT + 6 + 120 * i, KEY - 8, styles[i]);
        chart_text(out, RIGHT + 16 + 120 * i, KEY - 4, "", "%s", meanings[i]);
    }
}

static cJSON *newest_timed_result(const struct run_index *index) {
    for (unsigned number = index->last_number; number; number--)
        if (is_attempt(index->runs[number]) && index->runs[number]->score > 0)
            return runs_load(index->directory, number, "result.json");
    return NULL;
}

void roofline_render(const struct run_index *index, enum precision precision, const cJSON *host,
                     struct text *out) {
    SCOPED_JSON cJSON *result = newest_timed_result(index);
    const cJSON *shapes = json_get(result, "shapes");
    struct peaks peaks;
    chart_begin(out, WIDTH, KEY + LINE * (cJSON_GetArraySize(shapes) + 1));
    chart_text(out, LEFT, 30, "class=\"title\"", "%s on %s", index->name, json_string(host, "name"));
    if (result)
        chart_text(out, LEFT, TOP - 12, "", "Run %.0f, the newest that was timed: score %.4g%s",
                   json_number(result, "run"), json_number(result, "score"),
                   clock_of(result) == BY_DEVICE ? " by the device's clock" : "");
    else
        chart_text(out, LEFT, TOP - 12, "class=\"note\"", "No run has been timed yet");
    if (peaks_from_json(json_get(result ? result : host, "peaks"), &peaks))
        draw_roofline(&peaks, precision, result, out);
    draw_attempts(index, out);
    chart_end(out);
}
