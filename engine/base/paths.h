// Says where kernalinfs finds its own parts and keeps its files. The caller frees each result. The program
// runs from a build folder in its source tree, or from PREFIX/libexec/kernalinfs, under any PREFIX.
#pragma once

char *paths_program(const char *name);  // a program built beside this one
char *paths_data(const char *relative); // "problems", "engine/kit", ...
char *paths_default_state(void);
char *paths_cache(void);
char *paths_search(const char *program); // on PATH; NULL if it is not there
const char *paths_temporary(void);       // not to be freed
