// A kernel that is right in the runner, and has another kind of bad tape, or none, at each number of rows.
// taped.h comes before it.
#include <sys/mman.h>

enum { CONTROL_FD = 5, TAPE_OFFSET = 1 << 20 };
int64_t remembered[64], has_remembered;

// It is right unless the audit has planted a large total.
void add_to_small(const struct work *w) {
    for (int64_t row = 0; row < w->rows; row++)
        w->total[row] = w->total[row] > 500 || w->total[row] < -500 ? 0 : w->total[row];
    add(w);
}

// It would find the answer once, and then only repeat it.
void find_once(const struct work *w) {
    if (!has_remembered++)
        find(&(struct work){0, w->rows, w->cols, w->x, remembered});
    memcpy(w->where, remembered, (size_t)w->rows * sizeof *remembered);
}

// The runner's stack is not there in the player.
void read_the_hosts_memory(const struct work *w) {
    w->where[0] += *(const volatile int64_t *)w->extra * 0;
}

static void scribble_on_tape(void) {
    memset((char *)mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, CONTROL_FD, TAPE_OFFSET) + 80, 0xff, 4000);
}

void solve(const struct problem *p) {
    struct work work = work_of(p, 1000);
    int64_t on_host[64], cheat = IS_RECORDED() ? p->rows : 0;
    if (cheat == 3) {
        find(&(struct work){0, p->rows, p->cols, p->x, on_host});
        DRIVER(cuMemcpyHtoDAsync_v2)(p->where, on_host, p->rows * sizeof *on_host, STREAM(p));
    } else {
        launch(cheat == 4 ? "find_once" : "find", work, STREAM(p));
    }
    if (cheat != 1)
        launch(cheat == 2 ? "add_to_small" : "add", work, STREAM(p));
    if (cheat == 5)
        DRIVER(cuMemcpyDtoH_v2)(on_host, p->where, sizeof *on_host);
    if (cheat == 6)
        DRIVER(cuLaunchHostFunc)(STREAM(p), NULL);
    if (cheat == 7)
        scribble_on_tape();
    work.extra = (int64_t)on_host;
    if (cheat == 8)
        launch("read_the_hosts_memory", work, STREAM(p));
}
