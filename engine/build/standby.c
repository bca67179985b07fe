#include "engine/build/standby.h"

#include "engine/device/cores.h"
#include "engine/job/events.h"
#include "engine/job/session.h"

#include <poll.h>

enum { BUSY_LOOK_MS = 10, IDLE_LOOK_MS = 1000 };

static struct runner_process spares[RUNNER_REHEARSAL + 1];
static cJSON *interpreter;

// Frees one that has died, so that only WARDEN_SILENT, WARDEN_STOPPED or WARDEN_LOST comes back.
static enum warden_news look_at(struct runner_process *spare) {
    enum warden_news news = spare->sandbox.pid ? (enum warden_news)runner_look(spare, 0).news : WARDEN_LOST;
    if (news == WARDEN_SILENT || news == WARDEN_STOPPED)
        return news;
    runner_free(spare);
    return WARDEN_LOST;
}

// Few files for the CPU compile anything, so no rehearsal stands by there. The job can do without either
// runner.
static void start_runners(const struct target *target) {
    struct error error;
    interpreter = interpreter_find(target, &error);
    cores_keep_to_builds(target->kind->gpu);
    for (enum runner_role role = 0; interpreter && role < (target->kind->gpu ? COUNT(spares) : 1); role++) {
        struct runner_command command = interpreter_command(target, target->settings, interpreter, role);
        runner_spawn(&spares[role], &command, &error);
        sandbox_plan_free(&command.plan);
    }
    cores_keep_to_builds(false);
}

// On the CPU, starting up would disturb whoever is being timed, so it takes the lock as a build does.
int standby_wait(struct target *target, const char *language) {
    struct error error;
    bool to_start = same(language, "python");
    if (target->kind->read_state)
        target->kind->read_state(target->device, &(struct device_state){0}, false);
    for (bool rung = false; !rung;) {
        if (to_start && (target->kind->gpu || lock_try(&target->lock, HOLD_SHARED))) {
            start_runners(target);
            to_start = false;
        }
        if (target->lock.hold && look_at(&spares[RUNNER_MEASURED]) != WARDEN_SILENT)
            lock_release(&target->lock);
        rung = poll(&(struct pollfd){SESSION_FD_BELL, POLLIN, 0}, 1,
                    to_start || target->lock.hold ? BUSY_LOOK_MS : IDLE_LOOK_MS) > 0;
        if (events_keep_alive(&error))
            return -1;
    }
    return 0;
}

void standby_take_runner(const cJSON *python, enum runner_role role, struct runner_process *runner) {
    if (look_at(&spares[role]) != WARDEN_LOST && cJSON_Compare(python, interpreter, true)) {
        *runner = spares[role];
        spares[role] = (struct runner_process){0};
    }
}

void standby_end(void) {
    for (size_t role = 0; role < COUNT(spares); role++)
        runner_free(&spares[role]);
    cJSON_Delete(interpreter);
    interpreter = NULL;
}
