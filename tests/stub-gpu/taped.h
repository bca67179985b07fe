// For a kernel of `tally` that does its work through the stub driver, so that it can have a tape. The file is
// its own cubin: see modules.c. A test puts this before its own `solve`.
#include "problem.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DRIVER(name) ((int (*)())dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))
#define IS_RECORDED() ((bool (*)(void))DRIVER(stub_is_heard))()
#define STREAM(p) (*(void *const *)((p) + 1)) // which a problem.h for C does not declare
enum { SUBMISSION_FD = 7 };

struct work {
    int64_t nanoseconds, rows, cols;
    const uint8_t *x;
    int64_t *where;
    float *total;
    int64_t extra, unused;
};

// These run on the stub device.
void find(const struct work *w) {
    for (int64_t row = 0; row < w->rows; row++) {
        w->where[row] = 0;
        for (int64_t col = 1; col < w->cols; col++)
            w->where[row] =
                w->x[row * w->cols + col] > w->x[row * w->cols + w->where[row]] ? col : w->where[row];
    }
}

void add(const struct work *w) {
    for (int64_t row = 0; row < w->rows; row++)
        w->total[row] += (float)w->x[row * w->cols + w->where[row]];
}

static void *module(void) {
    static void *loaded;
    if (loaded)
        return loaded;
    size_t size = (size_t)lseek(SUBMISSION_FD, 0, SEEK_END);
    Elf64_Ehdr *image = malloc(size);
    if (pread(SUBMISSION_FD, image, size, 0) < 0)
        abort();
    image->e_machine = EM_CUDA;
    DRIVER(cuModuleLoadData)(&loaded, image);
    return loaded;
}

static void *kernel(const char *name) {
    void *function;
    DRIVER(cuModuleGetFunction)(&function, module(), name);
    return function;
}

static void *variable(const char *name) {
    void *address;
    DRIVER(cuModuleGetGlobal_v2)(&address, &(size_t){0}, module(), name);
    return address;
}

static struct work work_of(const struct problem *p, int64_t nanoseconds) {
    return (struct work){nanoseconds, p->rows, p->cols, p->x, p->where, p->total};
}

static void launch(const char *name, struct work work, void *stream) {
    DRIVER(cuLaunchKernel)(kernel(name), 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&work, &work.rows}, NULL);
}
