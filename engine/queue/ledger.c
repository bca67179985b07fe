#include "engine/queue/ledger.h"

#include "engine/base/file.h"
#include "engine/queue/roster.h"
#include "engine/store/runs.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int64_t stamp_time(struct stamp *stamp) {
    if (stamp->changed || !stamp->time) {
        int64_t now = calendar_ns(), least = stamp->time + MILLISECOND;
        *stamp = (struct stamp){.time = now > least ? now : least};
    }
    return stamp->time;
}

void ledger_touch(struct ledger *ledger) {
    ledger->stamp.changed = true;
    view_touch(ledger->view);
}

struct run *ledger_run(const struct ledger *ledger, uint64_t number) {
    return number && number <= ledger->last_number ? ledger->runs[number] : NULL;
}

struct run *ledger_run_at(const struct ledger *ledger, const struct save_path *path) {
    return path ? ledger_run(ledger, path->run) : NULL;
}

static int compare_paths(const void *left, const void *right) {
    const struct save_path *a = left, *b = right;
    return a->mode != b->mode ? (int)a->mode - (int)b->mode : strcmp(a->file, b->file);
}

struct save_path *ledger_find_path(const struct ledger *ledger, enum mode mode, const char *file) {
    struct save_path **found =
        tfind(&(struct save_path){.mode = mode, .file = (char *)file}, &ledger->path_tree, compare_paths);
    return found ? *found : NULL;
}

static struct save_path *enter_path(struct ledger *ledger, enum mode mode, const char *file) {
    struct save_path *path = ledger_find_path(ledger, mode, file);
    if (path)
        return path;
    path = allocate(sizeof *path);
    *path = (struct save_path){mode, format("%s", file), .index = (unsigned)ledger->path_count};
    tsearch(path, &ledger->path_tree, compare_paths);
    ledger->paths = grow(ledger->paths, ledger->path_count, sizeof(void *));
    ledger->view->names++;
    return ledger->paths[ledger->path_count++] = path;
}

static enum mode mode_of(const cJSON *object) {
    int mode = find_name(json_string(object, "mode"), mode_names, MODE_COUNT);
    return mode < 0 ? MODE_FULL : (enum mode)mode;
}

static char *names_path(const struct ledger *ledger) {
    return format("%s/names.jsonl", ledger->directory);
}

// A rename also says after which run it happened, so that loading can put it back in order.
static void log_name(const struct ledger *ledger, const struct save_path *name, const struct run *renamed) {
    SCOPED_FREE char *path = names_path(ledger);
    SCOPED_JSON cJSON *record = cJSON_CreateObject();
    SCOPED_TEXT line = {0};
    json_set_string(record, "mode", mode_names[name->mode]);
    json_set_string(record, "file", name->file);
    if (renamed) {
        json_set_number(record, "run", renamed->number);
        json_set_number(record, "after", ledger->last_number);
    }
    json_print(record, false, &line);
    if (file_append(path, line.data, line.size) && !directory_make(ledger->directory))
        file_append(path, line.data, line.size);
}

struct save_path *ledger_add_path(struct ledger *ledger, enum mode mode, const char *file) {
    size_t before = ledger->path_count;
    struct save_path *path = enter_path(ledger, mode, file);
    if (ledger->path_count > before)
        log_name(ledger, path, NULL);
    return path;
}

// A save is ordered by the last run number at its time, and then by the renames since.
static void claim(struct ledger *ledger, struct save_path *path, unsigned run, uint64_t after,
                  unsigned rename) {
    uint64_t order = after << 32 | rename;
    if (order < path->order)
        return;
    path->run = run;
    path->order = order;
    if (!ledger->newest || order >= ledger->newest->order)
        ledger->newest = path;
}

static struct run *place_run(struct ledger *ledger, unsigned number) {
    for (; ledger->last_number < number; ledger->view->numbers++) {
        ledger->runs = grow(ledger->runs, ++ledger->last_number, sizeof(void *));
        ledger->runs[ledger->last_number] = NULL;
    }
    if (!ledger->runs[number]) {
        ledger->runs[number] = allocate(sizeof(struct run));
        *ledger->runs[number] = (struct run){.ledger = ledger, .number = number};
    }
    return ledger->runs[number];
}

struct run *ledger_enter(struct ledger *ledger, const cJSON *identity) {
    struct run *run = place_run(ledger, (unsigned)json_number(identity, "run"));
    const cJSON *index = json_get(identity, "name_index");
    size_t known = cJSON_IsNumber(index) && index->valueint >= 0 ? (size_t)index->valueint : SIZE_MAX;
    // A record shows a name cleaned, so it points to one that cleaning would change.
    struct save_path *path = known < ledger->path_count
                                 ? ledger->paths[known]
                                 : enter_path(ledger, mode_of(identity), json_string(identity, "file"));
    run->path = path;
    run->submitted = (int64_t)json_number(identity, "submitted");
    run->source_bytes = (unsigned)json_number(identity, "source_bytes");
    claim(ledger, path, run->number, run->number, 0);
    return run;
}

void ledger_alias(struct run *run, const char *file) {
    struct ledger *ledger = run->ledger;
    struct save_path *path = enter_path(ledger, run->path->mode, file);
    log_name(ledger, path, run);
    claim(ledger, path, run->number, ledger->last_number, ++ledger->renames);
    ledger->view->names++;
    ledger_touch(ledger);
}

static void add_history_line(const cJSON *record, struct text *out) {
    SCOPED_TEXT score = {0};
    time_t submitted = (time_t)json_number(record, "submitted");
    struct tm utc = {0};
    char when[32];
    gmtime_r(&submitted, &utc);
    strftime(when, sizeof when, "%Y-%m-%dT%H:%M:%SZ", &utc);
    result_score_text(json_number(record, "score"), &score);
    text_printf(out, "%-4u %s  %-11s  %-8s  %s  ", (unsigned)json_number(record, "run"), when,
                json_string(record, "mode"), score.data, json_string(record, "file"));
    result_verdict_line(record, out);
    text_puts(out, "\n");
}

static unsigned ranking_for(struct ledger *ledger, const char *device, const char *version) {
    SCOPED_FREE char *like = format("%s\n%s", device, version);
    for (unsigned i = 0; i < ledger->ranking_count; i++)
        if (same(ledger->rankings[i].like, like))
            return i + 1;
    ledger->rankings = grow(ledger->rankings, ledger->ranking_count, sizeof *ledger->rankings);
    ledger->rankings[ledger->ranking_count] = (struct ranking){.like = format("%s", like)};
    return ++ledger->ranking_count;
}

void ledger_set_version(struct ledger *ledger, const char *version) {
    ledger->version = version;
    ledger->ranking = ranking_for(ledger, ledger->view->roster->device, version);
    ledger->best = ledger->rankings[ledger->ranking - 1].best;
}

bool run_is_comparable(const struct run *run) {
    return run->ranking == run->ledger->ranking;
}

// Runs are ranked by time, which orders them as their scores do and stays right if the peaks are corrected.
static void rank(struct run *run, struct ranking *ranking) {
    if (ranking->best && run->time_ns >= ranking->best->time_ns)
        return;
    if (ranking->best)
        ranking->best->best = false;
    ranking->best = run;
    run->best = true;
    if (run_is_comparable(run))
        run->ledger->best = run;
}

void ledger_record(struct run *run, const cJSON *record, struct span span, bool kept) {
    struct ledger *ledger = run->ledger;
    run->state = RUN_DONE;
    run->record = span;
    run->verdict = result_verdict(record);
    run->finished = llround(json_number(record, "finished") * 1e3) * MILLISECOND;
    run->peak_fraction = json_number(record, "peak_fraction");
    run->score = json_number(record, "score");
    run->time_ns = json_number(record, "geom_mean_ns");
    add_history_line(record, &ledger->history);
    if (json_number(record, "judged") == 0)
        return;
    run->ranking = ranking_for(ledger, json_string(record, "device"), json_string(record, "problem_version"));
    struct ranking *ranking = &ledger->rankings[run->ranking - 1];
    if (run->path->mode == MODE_FULL && run->number > ranking->last_full_number) {
        ranking->last_full_number = run->number;
        ranking->last_full_verdict = run->verdict;
    }
    if (kept && json_number(record, "ranked") != 0)
        rank(run, ranking);
}

void ledger_forget(struct run *run) {
    run->ledger->runs[run->number] = NULL;
    cJSON_Delete(run->identity);
    free(run);
}

static void take_name(void *context, const cJSON *record, struct span span) {
    struct ledger *ledger = context;
    struct save_path *path = enter_path(ledger, mode_of(record), json_string(record, "file"));
    (void)span;
    if (json_get(record, "run"))
        claim(ledger, path, (unsigned)json_number(record, "run"), (uint64_t)json_number(record, "after"),
              ++ledger->renames);
}

void ledger_load(struct ledger *ledger) {
    SCOPED_FREE unsigned *numbers = NULL;
    SCOPED_FREE char *path = names_path(ledger);
    struct journal names;
    size_t count = runs_list(ledger->directory, &numbers);
    for (size_t i = 0; i < count; i++)
        place_run(ledger, numbers[i]);
    journal_open(&names, path, false, take_name, ledger);
    journal_close(&names);
    ledger->view->names += ledger->renames;
}

static void free_path(void *path) {
    free(((struct save_path *)path)->file);
    free(path);
}

void ledger_free(struct ledger *ledger) {
    for (unsigned number = 1; number <= ledger->last_number; number++)
        if (ledger->runs[number])
            ledger_forget(ledger->runs[number]);
    for (size_t i = 0; i < ledger->ranking_count; i++)
        free(ledger->rankings[i].like);
    tdestroy(ledger->path_tree, free_path);
    free(ledger->rankings);
    free(ledger->runs);
    free(ledger->paths);
    text_free(&ledger->history);
    free(ledger->directory);
}
