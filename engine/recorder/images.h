// Keeps a copy of every code image that the driver loads in this process, and notes where each came from.
// Images are loaded long before a call is recorded, so this listens from the runner's start.
#pragma once

#include "engine/tape/tape.h"

struct image {
    void *code;
    size_t size;
    void *module; // or NULL, until it is known
    enum tape_origin origin;
    char file[128];
    bool used;    // since images_forget_use
    bool on_tape; // then `index` is its row there
    uint32_t index;
};

// The driver holds locks of its own when it reports an image, so this takes none and never calls it.
void images_take(const void *code, size_t size);
// These bracket a call that loads one module, on that call's thread.
void images_expect_module(void);
void images_name_module(void *module);
void images_set_origin(void *module, enum tape_origin origin, const char *file);

struct image *images_find(void *module, const char *kernel); // or NULL
struct image *images_next_used(const struct image *last);    // the first if `last` is NULL
uint32_t images_put_on_tape(struct image *image);            // returns its row
void images_begin_tape(void);
void images_forget_use(void);
