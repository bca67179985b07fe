// A deck is some rounds at one shape, which are played in a random order. The audit's rounds are shuffled in
// among the timed ones, so that no count of calls tells them apart.
#pragma once

#include "engine/base/random.h"
#include "engine/measure/round.h"

// Timing goes by blocks of primed and bracketed rounds. A slow kernel needs only one.
enum { WARM_ROUNDS = 3, BLOCK_PRIMED = 5, BLOCK_BRACKETED = 2, LEAST_BLOCKS = 4, LEADERBOARD_BLOCKS = 20 };
enum { MAX_DECK = LEAST_BLOCKS * (BLOCK_PRIMED + BLOCK_BRACKETED) + MAX_STRESS + MAX_TENSORS + 1 };
#define SLOW_NS (20.0 * MILLISECOND)

struct deck {
    struct round rounds[MAX_DECK];
    int count;
};

void deck_add_audit(struct deck *deck, const struct problem *problem); // the rounds that need no new weights
void deck_add_any_audit(struct deck *deck, const struct problem *problem,
                        struct random *random); // one of them
void deck_add_block(struct deck *deck, const struct rig *rig, struct timing *timing);
int deck_play(struct rig *rig, struct deck *deck, struct random *random); // which leaves it empty
