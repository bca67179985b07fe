#include "engine/device/cores.h"

#include "engine/base/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_ASIDE = 2, MOST_LANES = 12 };
#define LEAST_SHARE 0.25

// The first of the threads that share its physical core.
static long core_of(int thread) {
    SCOPED_FREE char *path = format("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", thread);
    SCOPED_TEXT siblings = {0};
    return file_read(path, KIB, &siblings) ? thread : strtol(siblings.data, NULL, 10);
}

bool cores_for_builds(cpu_set_t *cores) {
    int all = CPU_COUNT(cores), left = all - (all / 4 > LEAST_ASIDE ? all / 4 : LEAST_ASIDE);
    long owners[CPU_SETSIZE];
    cpu_set_t kept = *cores;
    for (int i = 0; i < CPU_SETSIZE; i++)
        owners[i] = CPU_ISSET(i, cores) ? core_of(i) : -1;
    for (int last = CPU_SETSIZE - 1; last >= 0 && CPU_COUNT(&kept) > left; last--)
        for (int i = 0; owners[last] >= 0 && i < CPU_SETSIZE; i++)
            if (owners[i] == owners[last])
                CPU_CLR(i, &kept);
    if (CPU_COUNT(&kept))
        *cores = kept;
    return CPU_COUNT(&kept);
}

const cpu_set_t *cores_of_judge(void) {
    static cpu_set_t own;
    if (!CPU_COUNT(&own))
        sched_getaffinity(0, sizeof own, &own);
    return &own;
}

void cores_keep_to_builds(bool kept) {
    cpu_set_t cores = *cores_of_judge();
    if (kept)
        cores_for_builds(&cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

int cores_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
}

// The file reads "0.20 0.18 0.12 READY/ALL LAST". The caller is one of those that are ready.
double cores_share(void) {
    SCOPED_TEXT load = {0};
    const char *ready = file_read("/proc/loadavg", KIB, &load) ? NULL : strchr(load.data, '/');
    while (ready && ready > load.data && ready[-1] != ' ')
        ready--;
    return ready ? fmax(LEAST_SHARE, fmin(1, cores_count() / fmax(1, strtod(ready, NULL) - 1))) : 1;
}

// One job has the device, and each of the others needs a core to build on.
int cores_lanes(int devices) {
    cpu_set_t cores = *cores_of_judge();
    if (!cores_for_builds(&cores))
        return 1;
    int lanes = 1 + CPU_COUNT(&cores) / devices;
    return lanes < MOST_LANES ? lanes : MOST_LANES;
}

bool cores_are_too_few(int devices) {
    return CPU_COUNT(cores_of_judge()) < 2 * devices;
}
