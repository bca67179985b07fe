// Python as a language. Its compiler checks the syntax, and a rehearsal follows for a file that may compile
// anything. Its runner is the shim in engine/python/.
#pragma once

#include "engine/build/language.h"

extern const struct language python_language;
