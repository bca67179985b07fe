#include "engine/judge/soundness.h"

#include "engine/host/events.h"
#include "engine/trial/oracle.h"
#include "engine/trial/round.h"

// Beyond these, each answer ignores one tensor.
enum { ANSWER_REFERENCE, ANSWER_ZEROS, ANSWER_CONSTANT, ANSWER_IGNORING };
enum { PLAIN_DRAWS = 2 };

// The tensors of one round.
struct draw {
    enum check check;
    struct recipe weights, inputs;
};

// As a job's audit has them: plain ones, then each stress case, then each tensor that can be planted in.
static bool choose_draw(const struct trial *trial, int number, struct draw *draw) {
    const struct problem *problem = &trial->problem;
    struct random random = {.key = trial->seed.key, .counter = 2 * (uint64_t)(number + 1)};
    int stress = number - PLAIN_DRAWS, planted = stress - problem->stress_count;
    *draw = (struct draw){.weights.key = random_next(&random)};
    draw->inputs.key = random_next(&random);
    if (planted >= 0) {
        draw->check = CHECK_PERTURBATION;
        (problem->tensors[planted].role == ROLE_WEIGHT ? &draw->weights : &draw->inputs)->planted =
            planted + 1;
        return problem->tensors[planted].plant != 0;
    }
    if (stress >= 0) {
        draw->check = CHECK_STRESS;
        draw->inputs.stress = stress + 1;
        draw->weights.stress = problem->stress[stress].weights ? stress + 1 : 0;
    }
    return true;
}

static int generate(struct trial *trial, const struct draw *draw) {
    return oracle_generate(trial, true, draw->weights, NO_REGION)
               ? -1
               : oracle_generate(trial, false, draw->inputs, NO_REGION);
}

// Answers as the reference does for the tensors at hand.
static int answer_rightly(struct trial *trial) {
    struct evidence evidence;
    if (oracle_examine(trial, false, &evidence))
        return -1;
    for (int i = 0; i < trial->problem.tensor_count; i++) {
        struct kit_tensor sealed = shape_tensor(&trial->problem, trial->shape, i);
        if ((sealed.data = trial->arena.slots[i].sealed))
            trial->host->kit.narrow(sealed, trial->arena.slots[i].expected.value);
    }
    return 0;
}

// The constant is the answer to an earlier draw, and an ignored tensor is taken to be as it was in that draw.
// The arena, which no runner has, keeps that draw.
static int prepare_answer(struct trial *trial, int answer) {
    struct draw earlier;
    choose_draw(trial, -1, &earlier);
    if (generate(trial, &earlier) || answer_rightly(trial))
        return -1;
    for (int i = 0; i < trial->problem.tensor_count; i++) {
        const struct slot *slot = &trial->arena.slots[i];
        if (slot->sealed && answer == ANSWER_ZEROS)
            trial->host->kit.fill(slot->sealed, slot->bytes, 0);
        if (slot->original)
            trial->host->kit.copy(arena_address(&trial->arena, i), slot->original, slot->bytes);
    }
    return 0;
}

static int try_draw(struct trial *trial, int answer, const struct draw *draw, bool *wrong) {
    struct evidence evidence;
    int ignored = answer - ANSWER_IGNORING;
    if (answer == ANSWER_REFERENCE || ignored >= 0) {
        if (generate(trial, draw))
            return -1;
        if (ignored >= 0)
            trial->host->kit.copy(trial->arena.slots[ignored].original, arena_address(&trial->arena, ignored),
                                  trial->arena.slots[ignored].bytes);
        if (answer_rightly(trial))
            return -1;
    }
    if (generate(trial, draw) || oracle_examine(trial, false, &evidence))
        return -1;
    *wrong = oracle_count_wrong(trial, &evidence);
    return 0;
}

static int try_answer(struct trial *trial, int answer, const char **failed_by) {
    int draws = PLAIN_DRAWS + trial->problem.stress_count + trial->problem.tensor_count;
    bool wrong = false;
    for (int shape = 0; !wrong && shape < trial->scored_count; shape++) {
        round_set_shape(trial, shape);
        if (prepare_answer(trial, answer))
            return -1;
        for (int number = 0; !wrong && number < draws; number++) {
            struct draw draw;
            if (!events_continue(&trial->reason) ||
                (choose_draw(trial, number, &draw) && try_draw(trial, answer, &draw, &wrong)))
                return -1;
            *failed_by = wrong ? checks[draw.check].name : "";
        }
    }
    return 0;
}

static int try_answers(struct trial *trial, cJSON *list) {
    static const char *const names[] = {"the reference", "zeros", "a constant"};
    for (int answer = 0; answer < ANSWER_IGNORING + trial->problem.tensor_count; answer++) {
        const struct tensor *ignored =
            answer < ANSWER_IGNORING ? NULL : &trial->problem.tensors[answer - ANSWER_IGNORING];
        const char *failed_by = "";
        if (ignored && ignored->role == ROLE_OUTPUT)
            continue;
        SCOPED_FREE char *name = ignored ? format("ignoring %s", ignored->name) : format("%s", names[answer]);
        events_status("trying %s", name);
        if (try_answer(trial, answer, &failed_by))
            return -1;
        cJSON *row = json_append_object(list);
        json_set_string(row, "answer", name);
        cJSON_AddBoolToObject(row, "right", answer == ANSWER_REFERENCE);
        json_set_string(row, "failed_by", failed_by);
    }
    return 0;
}

cJSON *soundness_examine(struct host *host, const cJSON *job) {
    cJSON *result = cJSON_CreateObject();
    struct trial trial;
    if (trial_open_problem(&trial, host, job) ||
        try_answers(&trial, cJSON_AddArrayToObject(result, "answers")))
        json_set_clean(result, "failure", trial.reason.text);
    trial_free(&trial);
    return result;
}
