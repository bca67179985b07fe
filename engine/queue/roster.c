#include "engine/queue/roster.h"

#include "engine/base/file.h"
#include "engine/queue/offer.h"
#include "engine/store/runs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RULES_LIMIT (64 * KIB)
enum { MAX_LIVE_VIEWS = 1024 };

void view_touch(struct view *view) {
    view->stamp.changed = view->roster->stamp.changed = true;
}

struct view *roster_view(const struct roster *roster, size_t id) {
    struct view *view = id < roster->view_count ? roster->views[id] : NULL;
    return view && !view->removed ? view : NULL;
}

struct view *roster_find(const struct roster *roster, const char *name) {
    for (size_t id = 1; id < roster->view_count; id++)
        if (roster_view(roster, id) && same(roster->views[id]->name, name))
            return roster->views[id];
    return NULL;
}

static char *rules_path(const struct roster *roster, const char *name) {
    return format("%s/settings/%s", roster->store->path, name);
}

// A removed view takes its settings with it, and they are the mark of its removal.
static char *removal_path(const struct view *view) {
    return format("%s/removed", view->directory);
}

void roster_read_rules(const struct roster *roster, const char *name, struct text *out) {
    SCOPED_FREE char *path = rules_path(roster, name);
    file_read(path, RULES_LIMIT, out);
}

static void load_rules(struct view *view) {
    SCOPED_FREE char *removal = removal_path(view);
    SCOPED_TEXT text = {0};
    struct error error;
    view->removed = file_read(removal, RULES_LIMIT, &text) == 0;
    if (!view->removed)
        roster_read_rules(view->roster, view->name, &text);
    rules_free(&view->rules);
    if (rules_parse(&view->rules, text.data, text.size, NULL, &error)) // damaged: allow nothing
        view->rules.limited = true, view->rules.max_runs = 0;
}

static int store_rules(const struct roster *roster, const char *name, const struct text *text) {
    SCOPED_FREE char *path = rules_path(roster, name);
    SCOPED_FREE char *directory = path_parent(path);
    int status = directory_make(directory);
    status = status ? status : file_replace(path, text->data, text->size);
    return status ? status : file_sync(directory);
}

int roster_set_rules(struct roster *roster, const char *name, const struct text *text, struct error *error) {
    struct view *view = roster_find(roster, name);
    int status = text->size > RULES_LIMIT ? FAIL(error, "it is over %zu KiB", RULES_LIMIT / KIB)
                                          : rules_check(text->data, text->size, &roster->problems, error);
    if (status)
        return -EINVAL;
    if ((status = store_rules(roster, name, text)))
        error_format(error, "cannot write in the state directory: %s", strerror(-status));
    if (view) {
        load_rules(view);
        view_touch(view);
    }
    return status;
}

// Returns whether the store had anything for them.
static bool add_ledgers(struct view *view, size_t first) {
    const struct words *slots = &view->roster->slots;
    size_t before = view->numbers + view->names;
    view->ledgers = reallocate(view->ledgers, slots->count + 1, sizeof(void *));
    for (size_t slot = first; slot < slots->count; slot++) {
        struct ledger *ledger = view->ledgers[slot] = allocate(sizeof *ledger);
        *ledger = (struct ledger){view, (unsigned)slot, slots->items[slot],
                                  .directory = format("%s/runs/%s", view->directory, slots->items[slot])};
        offer_describe(ledger);
        ledger_load(ledger);
    }
    return view->numbers + view->names > before;
}

static struct view *enter_view(struct roster *roster, unsigned id, const char *name, const char *directory) {
    struct view *view = allocate(sizeof *view);
    *view = (struct view){roster, id, format("%s", name), .directory = format("%s", directory)};
    while (roster->view_count <= id) {
        roster->views = grow(roster->views, roster->view_count, sizeof(void *));
        roster->views[roster->view_count++] = NULL;
    }
    add_ledgers(view, 0);
    if (id)
        load_rules(view);
    return roster->views[id] = view;
}

static int check_name(const char *name, struct error *error) {
    if (!name[0] || name[0] == '.' || ends_with(name, ".conf"))
        return FAIL(error, "a view's name cannot begin with a dot, or end in .conf");
    if (strlen(name) > MAX_VIEW_NAME || !text_is_clean(name))
        return FAIL(error, "a view's name is printable UTF-8, of at most %d bytes", MAX_VIEW_NAME);
    return 0;
}

int roster_add(struct roster *roster, const char *name, struct error *error) {
    SCOPED_FREE char *directory = format("%s/views/%zu-%s", roster->store->path, roster->view_count, name);
    SCOPED_FREE char *views = path_parent(directory);
    int live = 0;
    for (size_t id = 1; id < roster->view_count; id++)
        live += roster_view(roster, id) != NULL;
    if (check_name(name, error))
        return -EINVAL;
    if (live >= MAX_LIVE_VIEWS || roster->view_count > MAX_VIEW_ID) {
        error_format(error, "the limit is %d views at once, and %d in the life of a state directory",
                     MAX_LIVE_VIEWS, MAX_VIEW_ID);
        return -EDQUOT;
    }
    int status = directory_make(directory);
    if (status) {
        error_format(error, "cannot write in the state directory: %s", strerror(-status));
        return status;
    }
    file_sync(views);
    view_touch(enter_view(roster, (unsigned)roster->view_count, name, directory));
    return 0;
}

int roster_remove(struct view *view) {
    SCOPED_FREE char *rules = rules_path(view->roster, view->name);
    SCOPED_FREE char *removal = removal_path(view);
    int status = !rename(rules, removal) ? 0 : errno == ENOENT ? file_put(removal, "", 0) : -errno;
    file_sync(view->directory);
    view->removed = !status;
    view_touch(view);
    return status;
}

static void keep(struct run *run) {
    struct view *view = run->ledger->view;
    *(view->youngest ? &view->youngest->next : &view->oldest) = run;
    view->youngest = run;
    run->next = NULL;
    view->kept++;
    view->kept_bytes += run->source_bytes;
}

static void list_record(struct view *view, const cJSON *record, struct span span) {
    view->counted += json_number(record, "counted") != 0;
    excerpt_add(&view->journal, span);
    if (view->id)
        excerpt_add(&view->roster->views[0]->journal, span);
}

void roster_record(struct run *run, const cJSON *result) {
    struct view *view = run->ledger->view;
    SCOPED_JSON cJSON *record = journal_record(result);
    json_set_string(record, "view", view->name);
    json_set_number(record, "view_id", view->id);
    if (!same(json_string(record, "file"), run->path->file))
        json_set_number(record, "name_index", run->path->index);
    struct span span = journal_add(&view->roster->journal, record);
    list_record(view, record, span);
    ledger_record(run, record, span, true);
    keep(run);
    cJSON_Delete(run->identity);
    run->identity = NULL;
    ledger_touch(run->ledger);
}

struct replay {
    struct roster *roster;
    size_t first; // slot to load
    bool listing; // the views have yet to list the records
};

// A run with no directory has been pruned; or, if it is the newest, a full disk had no room for it.
static void take_record(void *context, const cJSON *record, struct span span) {
    const struct replay *replay = context;
    struct roster *roster = replay->roster;
    double id = json_number(record, "view_id"), number = json_number(record, "run");
    struct view *view = id >= 0 && id < (double)roster->view_count ? roster->views[(size_t)id] : NULL;
    int problem = words_find(&roster->slots, json_string(record, "problem"));
    if (!view || number < 1 || number > MAX_RUN_NUMBER)
        return;
    if (replay->listing)
        list_record(view, record, span);
    struct ledger *ledger = problem < (int)replay->first ? NULL : view->ledgers[problem];
    const struct run *known = ledger ? ledger_run(ledger, (unsigned)number) : NULL;
    if (!ledger || (known && known->state == RUN_DONE))
        return;
    bool kept = known || (number > ledger->last_number && result_verdict(record) == VERDICT_ERROR);
    struct run *run = ledger_enter(ledger, record);
    ledger_record(run, record, span, kept);
    if (kept)
        keep(run);
    else
        ledger_forget(run);
}

// A run that the journal lacks is unfinished, or finished just before the mount died.
static void load_unlisted(struct run *run, bool writable) {
    const char *runs = run->ledger->directory;
    SCOPED_JSON cJSON *result = runs_load(runs, run->number, "result.json");
    run->identity = runs_load(runs, run->number, "job.json");
    if (json_number(run->identity, "run") != run->number) {
        ledger_forget(run); // a damaged run keeps its number
        return;
    }
    ledger_enter(run->ledger, run->identity);
    if (!cJSON_IsObject(result))
        return;
    if (writable)
        runs_finish(runs, run->number, result);
    roster_record(run, result);
}

static void load_all_unlisted(const struct roster *roster, size_t first, bool writable) {
    for (size_t id = 0; id < roster->view_count; id++)
        for (size_t slot = first; roster->views[id] && slot < roster->slots.count; slot++) {
            const struct ledger *ledger = roster->views[id]->ledgers[slot];
            for (unsigned number = 1; number <= ledger->last_number; number++)
                if (ledger->runs[number] && ledger->runs[number]->state != RUN_DONE)
                    load_unlisted(ledger->runs[number], writable);
        }
}

static void load_views(struct roster *roster) {
    SCOPED_FREE char *root = store_path(roster->store, "main");
    SCOPED_FREE char *views = store_path(roster->store, "views");
    SCOPED_WORDS names = {0};
    enter_view(roster, 0, "", root);
    directory_list(views, &names);
    for (size_t i = 0; i < names.count; i++) {
        SCOPED_FREE char *directory = format("%s/%s", views, names.items[i]);
        char *name = names.items[i];
        uint64_t id;
        if (parse_count(strsep(&name, "-"), &id) && name && id <= MAX_VIEW_ID &&
            (id >= roster->view_count || !roster->views[id]))
            enter_view(roster, (unsigned)id, name, directory);
    }
}

int roster_load(struct roster *roster, const struct store *store, bool writable, struct error *error) {
    SCOPED_FREE char *offer_path = store_path(store, "mount.json");
    SCOPED_FREE char *journal_path = store_path(store, "runs.jsonl");
    *roster = (struct roster){.store = store, .offer = json_load(offer_path), .journal.fd = -1};
    if (!roster->offer)
        return FAIL(error, "cannot read '%s': mount this state directory once", offer_path);
    roster->device = json_string(roster->offer, "device");
    offer_index(roster);
    load_views(roster);
    int status = journal_open(&roster->journal, journal_path, writable, take_record,
                              &(struct replay){roster, 0, true});
    if (status)
        return FAIL(error, "cannot use '%s': %s", journal_path, strerror(-status));
    load_all_unlisted(roster, 0, writable);
    return 0;
}

// Only a problem that an earlier mount had is worth a pass over the whole journal.
void roster_load_slots(struct roster *roster, size_t first) {
    SCOPED_FREE char *path = store_path(roster->store, "runs.jsonl");
    struct journal journal;
    bool known = false;
    for (size_t id = 0; id < roster->view_count; id++)
        known |= roster->views[id] && add_ledgers(roster->views[id], first);
    if (!known)
        return;
    journal_open(&journal, path, false, take_record, &(struct replay){roster, first, false});
    journal_close(&journal);
    load_all_unlisted(roster, first, true);
    journal_flush(&roster->journal);
}

void roster_free(struct roster *roster) {
    for (size_t id = 0; id < roster->view_count; id++) {
        struct view *view = roster->views[id];
        if (!view)
            continue;
        for (size_t i = 0; i < roster->slots.count; i++) {
            ledger_free(view->ledgers[i]);
            free(view->ledgers[i]);
        }
        rules_free(&view->rules);
        free(view->ledgers);
        free(view->journal.stretches);
        free(view->name);
        free(view->directory);
        free(view);
    }
    free(roster->views);
    journal_close(&roster->journal);
    words_free(&roster->slots);
    words_free(&roster->problems);
    cJSON_Delete(roster->offer);
    *roster = (struct roster){.journal.fd = -1};
}
