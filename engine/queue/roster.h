// The views of a state directory, each with its ledgers. The root of the mount is view 0.
#pragma once

#include "engine/problem/catalog.h"
#include "engine/queue/ledger.h"
#include "engine/queue/rules.h"
#include "engine/store/store.h"

enum { MAX_VIEW_ID = 65535, MAX_VIEW_NAME = 128 };

struct view {
    struct roster *roster;
    unsigned id; // never used again, so that no bind mount of a removed view comes back to life
    char *name, *directory;
    bool removed;
    struct rules rules;
    struct ledger **ledgers; // by slot
    struct excerpt journal;  // the root's has every view's runs
    struct stamp stamp;
    size_t numbers, names; // how many runs and names it has ever had
    uint64_t counted;      // finished runs that count against max_runs

    struct run *oldest, *youngest; // its kept, finished runs
    size_t kept, kept_bytes;

    struct run *waiting; // oldest first
    size_t queued, unfinished, unfinished_bytes;
    uint64_t turn; // greater for the view that has had a device more recently
};

struct roster {
    const struct store *store;
    cJSON *offer; // the device and the problems of the last mount, as in mount.json
    const char *device;
    struct words slots;           // the name of each (offer.h)
    struct words problems;        // those on offer, sorted
    unsigned order[MAX_PROBLEMS]; // and their slots
    struct view **views;          // by id; NULL where there is none
    size_t view_count;
    struct journal journal;
    struct stamp stamp;
};

// Runs that were left unfinished come back as RUN_QUEUED, in no queue. Call roster_free either way.
int roster_load(struct roster *roster, const struct store *store, bool writable, struct error *error);
// Likewise, for the slots from `first`, which are new to a roster that is in use.
void roster_load_slots(struct roster *roster, size_t first);
void roster_free(struct roster *roster);
// Enters a finished run into the journal, its ledger and its view. journal_flush is left to the caller.
void roster_record(struct run *run, const cJSON *result);

struct view *roster_view(const struct roster *roster, size_t id); // NULL unless it is in the tree
struct view *roster_find(const struct roster *roster, const char *name);
// These return 0 or a negative errno.
int roster_add(struct roster *roster, const char *name, struct error *error);
int roster_remove(struct view *view);

// The settings in force for a name, which need have no view yet. Empty text removes them.
void roster_read_rules(const struct roster *roster, const char *name, struct text *out);
int roster_set_rules(struct roster *roster, const char *name, const struct text *text, struct error *error);

void view_touch(struct view *view); // as ledger_touch
