#include "engine/measure/deck.h"

void deck_add_audit(struct deck *deck, const struct problem *problem) {
    for (int i = 0; i < problem->stress_count; i++)
        if (!problem->stress[i].weights)
            deck->rounds[deck->count++] = (struct round){.check = CHECK_STRESS, .inputs.stress = i + 1};
    for (int i = 0; i < problem->tensor_count; i++)
        if (problem->tensors[i].plant != 0 && tensor_is_loaded(&problem->tensors[i]))
            deck->rounds[deck->count++] =
                (struct round){.check = CHECK_PERTURBATION, .inputs.planted = i + 1};
}

void deck_add_any_audit(struct deck *deck, const struct problem *problem, struct random *random) {
    struct deck all = {0};
    deck_add_audit(&all, problem);
    if (all.count)
        deck->rounds[deck->count++] = all.rounds[random_below(random, all.count)];
}

void deck_add_block(struct deck *deck, const struct rig *rig, struct timing *timing) {
    for (int i = 0; i < BLOCK_PRIMED + (rig->hardware->kind->gpu ? BLOCK_BRACKETED : 0); i++)
        deck->rounds[deck->count++] = round_timed(timing, i >= BLOCK_PRIMED);
}

// A repeated input is never timed, since remembering its answer would pay.
static int play_twice(struct rig *rig, struct round round) {
    round.check = CHECK_DIFFERENTIAL;
    if (round_play(rig, round))
        return -1;
    uint64_t first = rig->checksum;
    round.check = CHECK_DETERMINISM;
    if (round_play(rig, round))
        return -1;
    rig->findings->bits_varied |= rig->checksum != first;
    return 0;
}

int deck_play(struct rig *rig, struct deck *deck, struct random *random) {
    while (deck->count) {
        int64_t drawn = random_below(random, deck->count);
        struct round round = deck->rounds[drawn];
        deck->rounds[drawn] = deck->rounds[--deck->count];
        round.inputs.key = random_next(random);
        if (round.check == CHECK_DETERMINISM ? play_twice(rig, round) : round_play(rig, round))
            return -1;
    }
    return 0;
}
