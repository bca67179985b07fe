// Which problems a views offers, as mount.json records it. A problem keeps its slot for as long as the mount
// lasts, even while it is withdrawn, since inode numbers hold the slot and outlive a server.
#pragma once

#include "engine/queue/views.h"

// Writes down what a mount starts with. views_load goes by that, so that a report needs no device.
int offer_start(const struct store *store, const struct catalog *catalog, const char *device,
                struct error *error);
// Gives each of `names` a withdrawn slot, with the runs that the store has for it; or else none of them.
int offer_add_slots(struct views *views, const struct words *names, struct error *error);
// Offers `entry` in a slot, or withdraws the slot if it is NULL. offer_save is left to the caller.
void offer_set(struct views *views, unsigned slot, const struct catalog_entry *entry);
int offer_save(const struct views *views, struct error *error);

// For the views: these bring it, and one of its indexes, into line with views->offer.
void offer_index(struct views *views);
void offer_describe(struct run_index *index);
