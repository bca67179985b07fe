#include "engine/judge/baseline.h"

#include "engine/host/events.h"
#include "engine/host/phases.h"
#include "engine/judge/report.h"

#include <math.h>

// The two measurements are independent, so the logarithms of their errors add in squares.
static double combined(const cJSON *one, const char *one_end, const cJSON *other, const char *other_end) {
    return exp(hypot(log(report_spread(one, one_end)), log(report_spread(other, other_end))));
}

static void add_speedup(cJSON *result, const cJSON *base) {
    double speedup = json_number(base, "geom_mean_ns") / json_number(result, "geom_mean_ns");
    cJSON *shape = json_get(result, "shapes")->child;
    for (const cJSON *other = json_get(base, "shapes")->child; shape && other;
         shape = shape->next, other = other->next)
        json_set_number(shape, "baseline_ns", json_number(other, "median_ns"));
    result_set_fraction(result, "speedup", speedup);
    result_set_fraction(result, "speedup_low",
                        speedup / combined(result, "median_high_ns", base, "median_low_ns"));
    result_set_fraction(result, "speedup_high",
                        speedup * combined(result, "median_low_ns", base, "median_high_ns"));
}

void baseline_compare(struct trial *trial, const cJSON *job, cJSON *result) {
    static const char *const kept[] = {"verdict", "check", "reason", "geom_mean_ns"};
    const cJSON *files = json_get(job, "baseline");
    struct trial baseline;
    if (!files || !files->child || !cJSON_GetArraySize(json_get(result, "shapes")))
        return;
    events_log("timing the baseline\n");
    trial_run_aside(&baseline, trial, job, files, TRIAL_BASELINE);
    SCOPED_JSON cJSON *base = report_result(&baseline, job);
    cJSON *summary = cJSON_AddObjectToObject(result, "baseline");
    json_set_clean(summary, "file", files->child->string);
    for (size_t i = 0; i < COUNT(kept); i++)
        json_set(summary, kept[i], cJSON_Duplicate(json_get(base, kept[i]), false));
    if (baseline.verdict == VERDICT_PASS)
        add_speedup(result, base);
    json_set(result, "phases", phases_to_json());
    trial_free(&baseline);
}
