#include "engine/build/standby.h"

#include "engine/build/interpreter.h"
#include "engine/job/events.h"
#include "engine/job/session.h"

#include <poll.h>
#include <unistd.h>

enum { BUSY_LOOK_MS = 10, IDLE_LOOK_MS = 1000 };

static struct runner_process spare;
static cJSON *interpreter;

// On the CPU, starting up would disturb whoever is being timed, so it takes the lock as a build does.
// Returns whether there is more to do.
static bool start_runner(struct target *target) {
    struct error error;
    if (!interpreter && !target->kind->gpu && !lock_try(&target->lock, HOLD_SHARED))
        return true;
    if (!interpreter && (interpreter = interpreter_find(target, &error))) {
        struct runner_command command =
            interpreter_command(target, target->settings, interpreter, "runner.py");
        runner_spawn(&spare, &command, &error); // the job can do without
        sandbox_plan_free(&command.plan);
    }
    enum warden_news news = spare.sandbox.pid ? (enum warden_news)runner_look(&spare).news : WARDEN_LOST;
    if (news != WARDEN_SILENT && news != WARDEN_STOPPED)
        standby_end();
    return news == WARDEN_SILENT;
}

int standby_wait(struct target *target, const char *language) {
    struct error error;
    bool starting = same(language, "python");
    if (target->kind->read_state)
        target->kind->read_state(target->device, &(struct device_state){0}, false);
    for (bool rung = false; !rung;) {
        if (starting && !(starting = start_runner(target)))
            lock_release(&target->lock);
        rung =
            poll(&(struct pollfd){SESSION_FD_BELL, POLLIN, 0}, 1, starting ? BUSY_LOOK_MS : IDLE_LOOK_MS) > 0;
        if (events_keep_alive(&error))
            return -1;
    }
    return 0;
}

void standby_take_runner(const cJSON *python, struct runner_process *runner) {
    bool fits = spare.sandbox.pid && cJSON_Compare(python, interpreter, true);
    enum warden_news news = fits ? (enum warden_news)runner_look(&spare).news : WARDEN_LOST;
    if (news == WARDEN_STOPPED || news == WARDEN_SILENT) {
        *runner = spare;
        spare = (struct runner_process){0};
    }
    standby_end();
}

void standby_end(void) {
    runner_free(&spare);
    cJSON_Delete(interpreter);
    interpreter = NULL;
}
