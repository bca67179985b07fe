#include "engine/measure/findings.h"

#include <math.h>

double findings_geometric_mean_ns(const struct findings *findings, const struct plan *plan) {
    double sum = 0, count = 0;
    for (int shape = 0; shape < plan->scored_count; shape++) {
        sum += plan_times(plan, shape) ? log(round(timing_scored_ns(&findings->timings[shape]))) : 0;
        count += plan_times(plan, shape);
    }
    return count > 0 ? exp(sum / count) : 0;
}

void findings_free(struct findings *findings) {
    for (int shape = 0; shape < MAX_SHAPES; shape++) {
        timing_free(&findings->timings[shape]);
        cJSON_Delete(findings->profiles[shape]);
    }
    text_free(&findings->printed.output);
    text_free(&findings->failure.detail);
}
