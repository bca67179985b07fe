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

int offer_save(const struct views *views, struct error *error) {
    return save(views->store, views->offer, error);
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

void offer_index(struct views *views) {
    unsigned index = 0, offered = 0;
    for (const cJSON *slot = cJSON_GetArrayItem(slots_of(views->offer), 0); slot && index < MAX_PROBLEMS;
         slot = slot->next, index++) {
        if (index == views->slots.count)
            words_add(&views->slots, json_string(slot, "name"));
        if (!json_true(slot, "withdrawn"))
            views->order[offered++] = index;
    }
    qsort_r(views->order, offered, sizeof *views->order, compare_slots, views->slots.items);
    words_free(&views->problems);
    for (unsigned i = 0; i < offered; i++)
        words_add(&views->problems, views->slots.items[views->order[i]]);
}

void offer_describe(struct run_index *index) {
    const cJSON *slot = cJSON_GetArrayItem(slots_of(index->view->views->offer), (int)index->problem);
    index->suite = json_string(slot, "suite");
    index->withdrawn = json_true(slot, "withdrawn");
    run_index_set_version(index, json_string(slot, "version"));
}

int offer_add_slots(struct views *views, const struct words *names, struct error *error) {
    cJSON *slots = slots_of(views->offer);
    size_t first = views->slots.count;
    for (size_t i = 0; i < names->count; i++) {
        cJSON *slot = json_append_object(slots);
        json_set_string(slot, "name", names->items[i]);
        cJSON_AddTrueToObject(slot, "withdrawn");
    }
    if (offer_save(views, error)) {
        for (size_t i = 0; i < names->count; i++)
            cJSON_DeleteItemFromArray(slots, (int)first);
        return -1;
    }
    offer_index(views);
    views_load_slots(views, first);
    return 0;
}

void offer_set(struct views *views, unsigned slot, const struct catalog_entry *entry) {
    cJSON *record = cJSON_GetArrayItem(slots_of(views->offer), (int)slot);
    cJSON_DeleteItemFromObjectCaseSensitive(record, "withdrawn");
    if (entry)
        describe(record, entry);
    else
        cJSON_AddTrueToObject(record, "withdrawn");
    offer_index(views);
    for (size_t id = 0; id < views->count; id++) {
        if (!views->by_id[id])
            continue;
        offer_describe(views->by_id[id]->indexes[slot]);
        run_index_touch(views->by_id[id]->indexes[slot]);
    }
}
