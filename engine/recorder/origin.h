// Tells whose code is having the driver load an image, by the files that the stack passes through. No name of
// a kernel or of a library's file decides it.
#pragma once

#include "engine/tape/tape.h"

void origin_begin(void); // A file that is written from now on is the submission's.
// `file` gets the name of the first file on the stack that is neither NVIDIA's plumbing nor the runner.
enum tape_origin origin_of_caller(char *file, size_t capacity);
