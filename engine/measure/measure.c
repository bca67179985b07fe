#include "engine/measure/measure.h"

#include "engine/job/events.h"
#include "engine/job/phases.h"
#include "engine/measure/profile.h"
#include "engine/measure/schedule.h"

void measure_begin(struct rig *rig, const struct plan *plan, struct hardware *hardware,
                   struct artifact *artifact, struct findings *findings) {
    *rig =
        (struct rig){plan, hardware, findings,
                     .link = {artifact, &artifact->runner, &rig->arena, &plan->settings, &findings->failure}};
    findings->seed = plan->seed;
}

int measure_open_arena(struct rig *rig) {
    const struct artifact *artifact = rig->link.artifact;
    struct error *error = &rig->findings->failure.reason;
    rig->findings->failure.stage = STAGE_RUN;
    return hardware_occupy(rig->hardware, artifact->operations_fd, error)
               ? -1
               : arena_open(&rig->arena, rig->hardware, rig->plan, artifact->traits.returns_results, error);
}

// The runner starts up alongside the oracle.
int measure_set_up(struct rig *rig) {
    if (measure_open_arena(rig) || link_start(&rig->link) ||
        oracle_open(&rig->oracle, &rig->arena, rig->plan, rig->link.artifact, &rig->findings->failure))
        return -1;
    return schedule_reserve(rig);
}

static int play(struct rig *rig) {
    struct error *error = &rig->findings->failure.reason;
    bool timed = plan_is_timed(rig->plan);
    if (!rig->arena.hardware && measure_set_up(rig))
        return -1;
    events_status("verifying 1/%d", rig->plan->shape_count);
    if (link_await_start(&rig->link) || (timed && hardware_check_idle(rig->hardware, error)) ||
        schedule_play(rig))
        return -1;
    if (rig->plan->purpose == PURPOSE_VERDICT)
        profile_collect(rig);
    // Load that began during the job has spoiled its times. The runner goes first, since it could be that
    // load.
    phases_enter(PHASE_START);
    runner_stop(rig->link.runner);
    return timed ? hardware_check_idle(rig->hardware, error) : 0;
}

void measure_run(struct rig *rig) {
    struct findings *findings = rig->findings;
    const struct sandbox *sandbox = &rig->link.runner->sandbox;
    bool traced = plan_audits(rig->plan) && rig->plan->workload->handwritten;
    if (rig->link.artifact->traits.has_libraries)
        findings->library_guard = traced ? LIBRARY_TRACED : LIBRARY_ALLOWED;
    if (!play(rig))
        findings->failure.cause = CAUSE_NONE;
    phases_enter(PHASE_START);
    runner_stop(rig->link.runner);
    findings->began = rig->link.turn > 1;
    text_add(&findings->printed.output, text_string(&sandbox->output), sandbox->output.size);
    findings->printed.output_size = sandbox->output_size;
}

void measure_tear_down(struct rig *rig) {
    if (!rig->plan)
        return;
    runner_stop(&rig->link.artifact->runner);
    runner_stop(&rig->link.artifact->oracle);
    arena_close(&rig->arena);
}
