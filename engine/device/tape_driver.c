#include "engine/device/tape_driver.h"

#include "engine/device/cuda_driver.h"

#include <dlfcn.h>

struct tape_driver tape_driver;

const char *tape_driver_load(void) {
    void *library = dlopen(CUDA_LIBRARY, RTLD_NOW);
    bool whole = library;
#define BIND(function, ...) whole = whole && gpu_find(library, #function, &tape_driver.function);
    TAPE_FUNCTIONS(BIND)
    return whole ? NULL : "tapes need NVIDIA's driver 550 or later";
}
