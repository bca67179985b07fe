// `problem check`: a problem's own kernels must pass, and the simplest wrong answers must not.
#include "cli/judging.h"
#include "cli/progress.h"

#include "engine/job/job.h"

#include <string.h>

struct findings {
    struct words failing, undetected;
    bool host_failed;
};

static void print_row(const char *what, const char *outcome) {
    progress_clear();
    printf("%-32s %s\n", what, outcome);
    fflush(stdout);
}

static void try_kernel(struct judging *judging, const char *shown, const char *name, const char *source,
                       struct findings *findings) {
    SCOPED_TEXT line = {0};
    judging_take(judging, name, source);
    SCOPED_JSON cJSON *extras = cJSON_CreateObject();
    cJSON_AddObjectToObject(extras, "starters"); // or one that fails would be put down to the host
    SCOPED_JSON cJSON *result = judging_run(judging, MODE_TEST, extras);
    result_verdict_line(result, &line);
    print_row(shown, line.data);
    findings->host_failed |= result_verdict(result) == VERDICT_ERROR;
    if (result_verdict(result) != VERDICT_PASS)
        words_add(&findings->failing, shown);
}

static void try_kernels(struct judging *judging, const cJSON *host, struct findings *findings) {
    const struct catalog_entry *entry = judging->entry;
    SCOPED_WORDS suffixes = {0};
    json_strings(host, "suffixes", &suffixes);
    if (json_get(host, "python"))
        words_add(&suffixes, ".py");
    if (entry->baseline.size)
        try_kernel(judging, "reference.py as a kernel", "reference.py", entry->baseline.data, findings);
    for (const cJSON *starter = entry->starters->child; starter; starter = starter->next) {
        SCOPED_FREE char *shown = format("starter/%s", starter->string);
        const char *suffix = strrchr(starter->string, '.');
        if (same(starter->valuestring, text_string(&entry->baseline)))
            continue;
        if (words_find(&suffixes, suffix) >= 0 &&
            starter == catalog_starter(entry->starters, suffix, json_true(host, "gpu")))
            try_kernel(judging, shown, starter->string, starter->valuestring, findings);
        else
            print_row(shown, "skipped: it cannot run here");
    }
}

static int try_answers(struct judging *judging, struct findings *findings, struct error *error) {
    SCOPED_JSON cJSON *extras = cJSON_CreateObject();
    const cJSON *row;
    cJSON_AddTrueToObject(extras, "examine");
    judging_take(judging, "none.c", "void solve(void) {}");
    SCOPED_JSON cJSON *result = judging_run(judging, MODE_TEST, extras);
    if (json_get(result, "failure") || !json_get(result, "answers"))
        return FAIL(error, "%s%s", json_string(result, "failure"), json_string(result, "reason"));
    cJSON_ArrayForEach(row, json_get(result, "answers")) {
        const char *answer = json_string(row, "answer"), *check = json_string(row, "failed_by");
        bool right = json_true(row, "right");
        SCOPED_FREE char *outcome = check[0] ? format("fails %s", check) : format(right ? "pass" : "PASSES");
        print_row(answer, outcome);
        if (right == (check[0] != '\0'))
            words_add(right ? &findings->failing : &findings->undetected, answer);
    }
    return 0;
}

static void print_list(const char *pattern, const char *name, const struct words *list) {
    SCOPED_TEXT joined = {0};
    words_join(list, ", ", &joined);
    if (list->count)
        printf("%s %s %s\n", name, pattern, joined.data);
}

static int check(struct judging *judging) {
    struct findings findings = {0};
    struct error error;
    SCOPED_JSON cJSON *host = job_probe(&judging->options->settings, &error);
    int status = !host || try_answers(judging, &findings, &error) ? complain(EXIT_HOST, &error) : 0;
    if (!status) {
        try_kernels(judging, host, &findings);
        putchar('\n');
        print_list("is broken: it fails", judging->entry->name, &findings.failing);
        print_list("is too weak: it cannot tell a right kernel from", judging->entry->name,
                   &findings.undetected);
        status = findings.host_failed                                  ? EXIT_HOST
                 : findings.failing.count || findings.undetected.count ? EXIT_FAULT
                                                                       : 0;
    }
    if (!status)
        printf("%s is sound on %s\n", judging->entry->name, json_string(host, "name"));
    words_free(&findings.failing);
    words_free(&findings.undetected);
    return status;
}

int command_problem_check(struct options *options) {
    struct judging judging = {.options = options};
    struct catalog catalog = {0};
    struct error error;
    judging.entry = options_find_problem(options, options->operands[0], &catalog, &error);
    int status = judging.entry ? check(&judging) : complain(EXIT_USAGE, &error);
    judging_free(&judging);
    catalog_free(&catalog);
    return status;
}
