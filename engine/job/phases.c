#include "engine/job/phases.h"

#include <math.h>

static const char *const names[PHASE_COUNT] = {"build",     "wait",       "start",   "jit", "rounds",
                                               "reference", "comparison", "profile", "tape"};
static enum phase current = PHASE_START;
static bool held;
static int64_t since, spent[PHASE_COUNT];

enum phase phases_enter(enum phase phase) {
    enum phase left = current;
    int64_t now = now_ns();
    spent[left] += since ? now - since : 0;
    since = now;
    current = held ? current : phase;
    return left;
}

void phases_hold(enum phase phase) {
    phases_enter(phase);
    held = true;
}

void phases_let_go(void) {
    held = false;
    phases_enter(PHASE_START);
}

enum phase phases_current(void) {
    return current;
}

void phases_move(enum phase from, enum phase to, int64_t nanoseconds) {
    phases_enter(current);
    nanoseconds = nanoseconds < 0 ? 0 : nanoseconds < spent[from] ? nanoseconds : spent[from];
    spent[from] -= nanoseconds;
    spent[to] += nanoseconds;
}

cJSON *phases_to_json(void) {
    cJSON *json = cJSON_CreateObject();
    phases_enter(current);
    for (int i = 0; i < PHASE_COUNT; i++)
        json_set_number(json, names[i], round((double)spent[i] / MILLISECOND) / 1e3);
    return json;
}
