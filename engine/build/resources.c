#include "engine/build/resources.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// A figure follows its label, or with `before` comes ahead of it. Those of one field add up.
static const struct {
    const char *label, *field;
    bool before;
    int scale;
} figures[] = {
    {" registers", "registers", true, 1},
    {" bytes spill stores", "spill_bytes", true, 1},
    {" bytes smem", "shared_bytes", true, 1},
    {" VGPRs: ", "registers", false, 1},
    {" AGPRs: ", "registers", false, 1},
    {" VGPRs Spill: ", "spill_bytes", false, 4},
    {" LDS Size [bytes/block]: ", "shared_bytes", false, 1},
};

static cJSON *begin_kernel(cJSON *kernels, const char *name) {
    SCOPED_FREE char *symbol = format("%.*s", (int)strcspn(name, "' "), name);
    cJSON *kernel = json_append_object(kernels);
    json_set_clean(kernel, "name", symbol);
    for (size_t i = 0; i < COUNT(figures); i++)
        json_set_number(kernel, figures[i].field, 0);
    return kernel;
}

static void add_figures(cJSON *kernel, const char *line) {
    for (size_t i = 0; i < COUNT(figures); i++) {
        const char *at = strstr(line, figures[i].label);
        if (!at)
            continue;
        while (figures[i].before && at > line && isdigit((unsigned char)at[-1]))
            at--;
        long value = strtol(figures[i].before ? at : at + strlen(figures[i].label), NULL, 10);
        json_set_number(kernel, figures[i].field,
                        json_number(kernel, figures[i].field) + (double)value * figures[i].scale);
    }
}

static const char *after(const char *line, const char *label) {
    const char *at = strstr(line, label);
    return at ? at + strlen(label) : NULL;
}

// ptxas gives advice, such as that it had to serialise wgmma, as "info" with a code.
static bool is_report(const char *line) {
    return (starts_with(line, "ptxas info") && !strstr(line, ": (C")) || strstr(line, "bytes spill stores") ||
           strstr(line, "kernel-resource-usage") ||
           strstr(line, "could not determine the original source location");
}

void resources_parse(const char *output, cJSON *kernels, struct text *rest) {
    SCOPED_FREE char *copy = format("%s", output);
    cJSON *kernel = NULL;
    char *lines = copy;
    for (const char *line; (line = strsep(&lines, "\n")) && (lines || line[0]);) {
        const char *name = after(line, "Compiling entry function '");
        name = name ? name : after(line, "remark: Function Name: ");
        if (!is_report(line))
            text_printf(rest, "%s\n", line);
        else if (name)
            kernel = begin_kernel(kernels, name);
        else if (kernel)
            add_figures(kernel, line);
    }
}
