// Advice on a kernel that has passed, from calls of its own after the verdict is settled. All of it is the
// runner's word, so none of it touches the verdict or the score. docs/profile.md has its fields.
#pragma once

#include "engine/measure/round.h"

void profile_clear(const struct rig *rig); // before a call that is watched
// Takes what the runner says of that call as the profile of a scored shape.
void profile_read(struct rig *rig, int shape);
// Profiles each timed shape that has no profile yet. If that fails, the profile says so, and nothing else.
void profile_collect(struct rig *rig);
