#include "engine/host/standby.h"

#include "engine/device/lock.h"
#include "engine/host/events.h"
#include "engine/host/python.h"
#include "engine/job/session.h"

#include <poll.h>
#include <unistd.h>

enum { BUSY_LOOK_MS = 10, IDLE_LOOK_MS = 1000 };

static struct runner_process spare;
static cJSON *interpreter;

// On the CPU, starting up would disturb whoever is being timed, so it takes the lock as a build does.
// Returns whether there is more to do.
static bool start_runner(const struct host *host) {
    struct error error;
    if (!interpreter && !host->kind->gpu && !lock_try(host->lock, false))
        return true;
    if (!interpreter && (!(interpreter = python_find(host, &error)) ||
                         runner_spawn(&spare, host, (struct runner_kind){.python = interpreter}, &error))) {
        standby_end();
        return false;
    }
    enum warden_news news = (enum warden_news)runner_look(&spare, host).news;
    if (news != WARDEN_SILENT && news != WARDEN_STOPPED)
        standby_end();
    return news == WARDEN_SILENT;
}

bool standby_wait(const cJSON *order) {
    struct host host;
    struct error error;
    bool well = !host_open(&host, order, &error), rung = false;
    bool starting = same(json_string(order, "standby"), "python");
    if (well && host.kind->read_state)
        host.kind->read_state(host.device, &(struct device_state){0}, false);
    while (well && !rung) {
        if (starting && !(starting = start_runner(&host)))
            lock_release(host.lock);
        rung =
            poll(&(struct pollfd){SESSION_FD_BELL, POLLIN, 0}, 1, starting ? BUSY_LOOK_MS : IDLE_LOOK_MS) > 0;
        well = events_continue(&error);
    }
    host_close(&host);
    return well;
}

void standby_take_runner(const struct host *host, const cJSON *python, struct runner_process *runner) {
    bool fits = spare.sandbox.pid && python && cJSON_Compare(python, interpreter, true);
    enum warden_news news = fits ? (enum warden_news)runner_look(&spare, host).news : WARDEN_LOST;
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
