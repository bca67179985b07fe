#include "fs/shelf.h"

#include "engine/queue/offer.h"
#include "fs/connection.h"
#include "fs/files.h"
#include "fs/readme.h"
#include "fs/saves.h"
#include "fs/tree.h"

#include <stdlib.h>

void shelf_open(struct shelf *shelf) {
    *shelf = (struct shelf){.entries = allocate(MAX_PROBLEMS * sizeof *shelf->entries),
                            .readmes = allocate(MAX_PROBLEMS * sizeof *shelf->readmes),
                            .modified = allocate(MAX_PROBLEMS * sizeof *shelf->modified)};
}

void shelf_close(struct shelf *shelf) {
    for (size_t slot = 0; slot < MAX_PROBLEMS && shelf->entries[slot].name; slot++) {
        catalog_entry_free(&shelf->entries[slot]);
        text_free(&shelf->readmes[slot]);
    }
    free(shelf->entries);
    free(shelf->readmes);
    free(shelf->modified);
    words_free(&shelf->changed);
    text_free(&shelf->complaints);
}

void shelf_name_slots(struct fs *fs, size_t first) {
    const struct roster *roster = &fs->queue.roster;
    for (size_t slot = first; slot < roster->slots.count; slot++) {
        fs->shelf.entries[slot].name = format("%s", roster->slots.items[slot]);
        COPY_STRING(fs->shelf.entries[slot].version, roster->views[0]->ledgers[slot]->version);
    }
}

void shelf_make_room(struct fs *fs, const struct words *names, struct error *error) {
    struct roster *roster = &fs->queue.roster;
    size_t first = roster->slots.count;
    SCOPED_WORDS added = {0};
    for (size_t i = 0; i < names->count; i++) {
        if (words_find(&roster->slots, names->items[i]) >= 0)
            continue;
        if (first + added.count < MAX_PROBLEMS)
            words_add(&added, names->items[i]);
        else
            error_format(error, "this mount has had its %d problems: mount again", MAX_PROBLEMS);
    }
    if (!added.count || offer_add_slots(roster, &added, error))
        return;
    shelf_name_slots(fs, first);
    queue_resume_slots(&fs->queue, first);
    fs->shelf.grown = true;
}

bool shelf_offer(struct fs *fs, struct catalog_entry *entry) {
    struct shelf *shelf = &fs->shelf;
    int slot = words_find(&fs->queue.roster.slots, entry->name);
    if (slot < 0)
        return false;
    catalog_entry_free(&shelf->entries[slot]);
    shelf->entries[slot] = *entry;
    *entry = (struct catalog_entry){0};
    text_free(&shelf->readmes[slot]);
    readme_for_problem(&shelf->entries[slot], fs->host, fs->settings, &shelf->readmes[slot]);
    shelf->modified[slot] = fs->connection->served ? calendar_ns() : fs->mounted;
    offer_set(&fs->queue.roster, (unsigned)slot, &shelf->entries[slot]);
    words_add(&shelf->changed, shelf->entries[slot].name);
    return true;
}

void shelf_withdraw(struct fs *fs, const char *name) {
    struct roster *roster = &fs->queue.roster;
    if (words_find(&roster->problems, name) < 0)
        return;
    words_add(&fs->shelf.changed, name);
    offer_set(roster, (unsigned)words_find(&roster->slots, name), NULL);
}

// The announcer takes one message of a bounded size, and the root's files come first in it.
static void announce(struct fs *fs, const struct view *view) {
    static const char *const in_root[] = {"status", "board", "board.json", "."};
    static const char *const in_problem[] = {"README", "problem.json", "problem.h"};
    SCOPED_FREE char *top = tree_view_path(fs, view);
    SCOPED_TEXT paths = {0};
    for (size_t i = 0; i < COUNT(in_root); i++)
        text_printf(&paths, "%s/%s%c", top, in_root[i], '\0');
    for (size_t i = 0; i < fs->shelf.changed.count && paths.size < 64 * KIB; i++)
        for (size_t j = 0; j < COUNT(in_problem); j++)
            text_printf(&paths, "%s/%s/%s%c", top, fs->shelf.changed.items[i], in_problem[j], '\0');
    files_desk(fs, view->id)->announcement = announcer_send(&fs->announcer, &paths);
}

static bool take_complaints(struct shelf *shelf, const struct words *complaints) {
    SCOPED_TEXT before = shelf->complaints;
    shelf->complaints = (struct text){0};
    words_join(complaints, "\n", &shelf->complaints);
    return !same(text_string(&before), text_string(&shelf->complaints));
}

void shelf_publish(struct fs *fs, const struct words *complaints) {
    struct shelf *shelf = &fs->shelf;
    struct roster *roster = &fs->queue.roster;
    if (shelf->grown && shelf->serving) { // an earlier mount may have left files in the new slots
        files_load(fs);
        saves_reconcile(fs);
        saves_resume(fs);
    }
    shelf->grown = false;
    if (!take_complaints(shelf, complaints) && !shelf->changed.count)
        return;
    roster->stamp.changed = true;
    offer_save(roster, &fs->queue.disk_fault);
    for (size_t id = 0; shelf->serving && id < (shelf->changed.count ? roster->view_count : 1); id++)
        if (roster_view(roster, id))
            announce(fs, roster->views[id]);
    words_free(&shelf->changed);
}
