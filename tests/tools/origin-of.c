// origin-of LIBRARY [COPY]: prints whose a code image would be if that library's function `load` had the
// driver load it. With COPY, the library is first copied there, as a submission's build would write it.
#include "engine/base/file.h"
#include "engine/recorder/origin.h"

#include <dlfcn.h>
#include <stdio.h>

static void report(void) {
    static const char *const names[ORIGIN_COUNT] = {"unknown", "submission", "library"};
    char file[128] = "";
    enum tape_origin origin = origin_of_caller(file, sizeof file);
    printf("%s %s\n", names[origin], file);
}

int main(int argc, char **argv) {
    SCOPED_TEXT bytes = {0};
    origin_begin();
    if (argc < 2 ||
        (argc > 2 && (file_read(argv[1], MIB, &bytes) || file_put(argv[2], bytes.data, bytes.size))))
        return 2;
    void (*load)(void (*)(void)) = (void (*)(void (*)(void)))dlsym(dlopen(argv[argc - 1], RTLD_NOW), "load");
    if (!load)
        return 1;
    load(report);
    return 0;
}
