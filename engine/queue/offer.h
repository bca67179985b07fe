// Which problems a roster offers, as mount.json records it. A problem keeps its slot for as long as the mount
// lasts, even while it is withdrawn, since inode numbers hold the slot and outlive a server.
#pragma once

#include "engine/queue/roster.h"

// Writes down what a mount starts with. roster_load goes by that, so that a report needs no device.
int offer_start(const struct store *store, const struct catalog *catalog, const char *device,
                struct error *error);
// Gives each of `names` a withdrawn slot, with the runs that the store has for it; or else none of them.
int offer_add_slots(struct roster *roster, const struct words *names, struct error *error);
// Offers `entry` in a slot, or withdraws the slot if it is NULL. offer_save is left to the caller.
void offer_set(struct roster *roster, unsigned slot, const struct catalog_entry *entry);
int offer_save(const struct roster *roster, struct error *error);

// For the roster: these bring it, and one of its ledgers, into line with roster->offer.
void offer_index(struct roster *roster);
void offer_describe(struct ledger *ledger);
