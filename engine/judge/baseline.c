#include "engine/judge/baseline.h"

#include "engine/conclude/report.h"
#include "engine/job/events.h"

void baseline_compare(struct attempt *attempt, cJSON *result) {
    const cJSON *files = attempt->plan.job->baseline;
    struct attempt baseline;
    if (!files || !files->child || attempt->findings.failure.cause != CAUSE_NONE ||
        !plan_is_timed(&attempt->plan))
        return;
    events_log("timing the baseline\n");
    if (!attempt_plan(&baseline, attempt->rig.hardware, attempt->plan.job, files, PURPOSE_BASELINE))
        attempt_run_aside(&baseline, attempt);
    SCOPED_JSON cJSON *base = report_result(&baseline.plan, &baseline.findings, "");
    report_add_baseline(result, files->child->string, base);
    attempt_free(&baseline);
}
