// Python as a language. Its compiler only checks the syntax, and its runner is the shim in engine/python/.
#pragma once

#include "engine/build/language.h"

extern const struct language python_language;
