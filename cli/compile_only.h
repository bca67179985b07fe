// Carries out `eval --compile-only`, which builds a kernel and does not run it.
#pragma once

#include "cli/judging.h"

int compile_only(struct judging *judging); // returns the exit status
