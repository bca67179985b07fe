#include "engine/build/artifact.h"

int artifact_await_runners(struct artifact *artifact, const struct settings *settings,
                           struct failure *failure) {
    if (artifact->runner.sandbox.pid && runner_await_ready(&artifact->runner, settings, failure))
        return -1;
    return artifact->oracle.sandbox.pid ? runner_await_ready(&artifact->oracle, settings, failure) : 0;
}

void artifact_free(struct artifact *artifact) {
    runner_free(&artifact->runner);
    runner_free(&artifact->oracle);
    sandbox_plan_free(&artifact->command.plan);
    sandbox_plan_free(&artifact->oracle_command.plan);
    sandbox_plan_free(&artifact->player_command.plan);
    cJSON_Delete(artifact->kernels);
}
