// Results that a Python submission returns in memory of its own choosing, anywhere in the arena. The runner
// says where, so each claim is checked before the judge reads by it.
#pragma once

#include "engine/measure/link.h"

// Takes the places of the call that has just answered into the arena's slots.
int returns_read(struct link *link);
// Every result is in its own slot again, as it is before the first call at a shape.
void returns_forget(struct link *link);
