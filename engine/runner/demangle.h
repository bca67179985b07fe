// C++ names, through the host's own library if it has one.
#pragma once

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

// NULL unless `symbol` is a mangled name. The caller frees the result.
static inline char *demangle(const char *symbol) {
    static char *(*function)(const char *, char *, size_t *, int *);
    void *library = function ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY);
    if (library)
        function = dlsym(library, "__cxa_demangle");
    return function && strncmp(symbol, "_Z", 2) == 0 ? function(symbol, NULL, NULL, NULL) : NULL;
}
