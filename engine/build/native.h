// The languages that a device's toolchain compiles into a shared library: C, CUDA C++ and HIP.
#pragma once

#include "engine/build/language.h"

extern const struct language c_language, cuda_language, hip_language, hip_on_cuda_language;

// The player is a program of the judge's own, whose sandbox is like that of a compiled kernel.
void native_plan_player(struct build *build);
