#include "engine/queue/offer.h"

#include <stdlib.h>
#include <string.h>

static cJSON *slots_of(const cJSON *offer) {
    return json_get(offer, "problems");
}

static void describe(cJSON *slot, const struct catalog_entry *entry) {
    json_set_string(slot, "version", entry->version);
    json_set_clean(slot, "suite", entry->problem.published.suite);
}

// What is there already is not written again, so that a full disk can still mount.
static int save(const struct store *store, const cJSON *offer, struct error *error) {
    SCOPED_FREE char *path = store_path(store, "mount.json");
    SCOPED_JSON cJSON *before = json_load(path);
    int status = cJSON_Compare(before, offer, true) ? 0 : json_save(path, offer);
    return status ? FAIL(error, "cannot write '%s': %s", path, strerror(-status)) : 0;
}

int offer_save(const struct roster *roster, struct error *error) {
    return save(roster->store, roster->offer, error);
}

int offer_start(const struct store *store, const struct catalog *catalog, const char *device,
                struct error *error) {
    SCOPED_JSON cJSON *offer = cJSON_CreateObject();
    json_set_string(offer, "device", device);
    cJSON *slots = cJSON_AddArrayToObject(offer, "problems");
    for (size_t i = 0; i < catalog->count; i++) {
        cJSON *slot = json_append_object(slots);
        json_set_string(slot, "name", catalog->entries[i].name);
        describe(slot, &catalog->entries[i]);
    }
    return save(store, offer, error);
}

static int compare_slots(const void *a, const void *b, void *names) {
    return strcmp(((char **)names)[*(const unsigned *)a], ((char **)names)[*(const unsigned *)b]);
}

void offer_index(struct roster *roster) {
    unsigned index = 0, offered = 0;
    for (const cJSON *slot = cJSON_GetArrayItem(slots_of(roster->offer), 0); slot && index < MAX_PROBLEMS;
         slot = slot->next, index++) {
        if (index == roster->slots.count)
            words_add(&roster->slots, json_string(slot, "name"));
        if (!json_true(slot, "withdrawn"))
            roster->order[offered++] = index;
    }
    qsort_r(roster->order, offered, sizeof *roster->order, compare_slots, roster->slots.items);
    words_free(&roster->problems);
    for (unsigned i = 0; i < offered; i++)
        words_add(&roster->problems, roster->slots.items[roster->order[i]]);
}

void offer_describe(struct ledger *ledger) {
    const cJSON *slot = cJSON_GetArrayItem(slots_of(ledger->view->roster->offer), (int)ledger->problem);
    ledger->suite = json_string(slot, "suite");
    ledger->withdrawn = json_true(slot, "withdrawn");
    ledger_set_version(ledger, json_string(slot, "version"));
}

int offer_add_slots(struct roster *roster, const struct words *names, struct error *error) {
    cJSON *slots = slots_of(roster->offer);
    size_t first = roster->slots.count;
    for (size_t i = 0; i < names->count; i++) {
        cJSON *slot = json_append_object(slots);
        json_set_string(slot, "name", names->items[i]);
        cJSON_AddTrueToObject(slot, "withdrawn");
    }
    if (offer_save(roster, error)) {
        for (size_t i = 0; i < names->count; i++)
            cJSON_DeleteItemFromArray(slots, (int)first);
        return -1;
    }
    offer_index(roster);
    roster_load_slots(roster, first);
    return 0;
}

void offer_set(struct roster *roster, unsigned slot, const struct catalog_entry *entry) {
    cJSON *record = cJSON_GetArrayItem(slots_of(roster->offer), (int)slot);
    cJSON_DeleteItemFromObjectCaseSensitive(record, "withdrawn");
    if (entry)
        describe(record, entry);
    else
        cJSON_AddTrueToObject(record, "withdrawn");
    offer_index(roster);
    for (size_t id = 0; id < roster->view_count; id++) {
        if (!roster->views[id])
            continue;
        offer_describe(roster->views[id]->ledgers[slot]);
        ledger_touch(roster->views[id]->ledgers[slot]);
    }
}
