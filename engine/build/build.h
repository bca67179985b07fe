// The first stage: it turns a submission's files into an artifact, or into a typed failure. The submission,
// the kit's operations and the problem are built side by side. A build uses the host's cores, and never has a
// GPU to itself.
#pragma once

#include "engine/build/language.h"

// NULL, with the reason, if the target cannot run the kernel `file`.
const struct language *build_language(const struct target *target, const char *file, struct failure *failure);

// These take a build whose first five fields are set, and whose descriptors are -1. Call build_free
// afterwards.
int build_start(struct build *build);
bool build_has_own_code(const struct build *build); // so that a device can be set up before the rest is done
int build_finish(struct build *build);
void build_leave_host(
    struct build *build); // after those, however they ended: gives back the cores and the lock
int build_compile_only(struct build *build); // the submission alone, from start to end
int build_problem_only(struct build *build); // the judge's own code alone, with no files and no language
void build_free(struct build *build);
