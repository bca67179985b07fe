// On a GPU host, builds keep off a quarter of the cores, so that a judge and a runner that are timing a
// kernel always find cores of their own.
#pragma once

#include <sched.h>
#include <stdbool.h>

// Narrows `cores` to those for builds. Returns false, and leaves them, if there are too few to set any aside.
bool cores_for_builds(cpu_set_t *cores);
// Keeps this thread, and so all that it starts, to those cores; or gives it all of its own back.
void cores_keep_to_builds(bool kept);
int cores_count(void); // that this thread may use now
// How much of a core each process that is ready to run can have now: from a quarter, however busy the host
// is, to 1.
double cores_share(void);
const cpu_set_t *cores_of_judge(void); // those that it began with
// How many jobs one of `devices` GPUs should have in flight.
int cores_lanes(int devices);
bool cores_are_too_few(int devices); // for a judge and a runner to have one each, on that many GPUs
