#include "engine/trial/round.h"

#include "engine/host/phases.h"
#include "engine/kit/kit.h"
#include "engine/trial/diagnosis.h"
#include "engine/trial/link.h"
#include "engine/trial/oracle.h"
#include "engine/trial/returns.h"

#define SHORT_CALL_NS (3 * MILLISECOND)

void round_set_shape(struct trial *trial, int shape) {
    trial->shape = &trial->shapes[shape];
    arena_set_shape(&trial->arena, trial->shape);
}

int round_set_weights(struct trial *trial, struct recipe weights) {
    trial->weights = weights;
    if (oracle_generate(trial, true, weights, NO_REGION))
        return -1;
    returns_forget(trial);
    arena_load_weights(&trial->arena);
    return host_wait(trial->host, &trial->reason) ? -1 : link_order(trial, ORDER_PREPARE, NULL);
}

// The seal is queued right behind a tiny kernel, whose end shows that the judge has the device back.
static int seal(struct trial *trial, int64_t *regained) {
    const struct host *host = trial->host;
    if (host->kind->gpu) {
        host->kit.fill(trial->arena.evidence, 1, 0);
        if (host->kind->mark(&trial->reason))
            return -1;
    }
    arena_seal(&trial->arena);
    if (host->kind->gpu && host->kind->await_mark(&trial->reason))
        return -1;
    *regained = now_ns();
    return host_wait(host, &trial->reason);
}

// The bracket opens before the first input byte is shared: work that a runner queued in advance fires as
// soon as its inputs arrive.
static int exchange(struct trial *trial, enum order order, uint64_t key, const struct round *round) {
    const struct host *host = trial->host;
    bool bracketed = round->bracketed;
    double call;
    if (host->kind->reset_cache)
        host->kind->reset_cache();
    arena_arm(&trial->arena, key);
    if (host_wait(host, &trial->reason))
        return -1;

    int64_t opened = now_ns(), regained;
    arena_load_inputs(&trial->arena);
    if (host_wait(host, &trial->reason) ||
        (host->kind->gpu && !bracketed && link_order(trial, ORDER_EMPTY, NULL)) ||
        link_order(trial, order, &call) || returns_read(trial) || seal(trial, &regained))
        return -1;
    int64_t closed = now_ns();
    arena_unstage(&trial->arena, trial->shape);

    struct times *times =
        round->throttled && monitor_round(&trial->monitor, host) ? round->throttled : round->times;
    if (times && bracketed) {
        samples_add(&times->bracketed, (double)(regained - opened));
        samples_add(&times->sealed, (double)(closed - opened));
    } else if (times) {
        samples_add(&times->primed, call);
    }
    return link_inspect(trial);
}

int round_rehearse(struct trial *trial, enum order order, bool bracketed, struct times *times) {
    return exchange(trial, order, 0, &(struct round){.bracketed = bracketed, .times = times});
}

int round_unchecked(struct trial *trial, enum order order, uint64_t key) {
    return oracle_generate(trial, false, (struct recipe){.key = key}, NO_REGION)
               ? -1
               : round_rehearse(trial, order, false, NULL);
}

struct round round_timed(struct timing *timing, bool bracketed) {
    return (struct round){.bracketed = bracketed, .times = &timing->kernel, .throttled = &timing->throttled};
}

static void record_pass(struct trial *trial, enum check check, const struct evidence *evidence) {
    trial->checksum = 0;
    for (int i = 0; i < trial->problem.tensor_count; i++) {
        const struct kit_findings *found = &evidence->findings[i];
        trial->worst[i] = fmax(trial->worst[i], bits_to_float((uint32_t)found->worst));
        trial->rms[i] = fmax(trial->rms[i], bits_to_float((uint32_t)found->rms));
        trial->checksum = kit_mix(trial->checksum + found->checksum);
    }
    trial->rounds[check] += !trial->oracle.vacuous;
    trial->rounds[CHECK_POISON]++;
    trial->rounds[CHECK_BOUNDS]++;
    trial->rounds[CHECK_LIBRARY] += trial->host->settings.sandbox && !trial->python;
}

// While the judge checks a round, the host's caches forget the interpreter, which costs the next call tens of
// microseconds. So a short kernel is first called on the last round's inputs. That tells it nothing, since
// all else follows: the new inputs, the poison and the cold cache.
static int warm_interpreter(struct trial *trial) {
    if (!trial->python || !trial->host->kind->gpu || !trial->warm || trial->last_call_ns > SHORT_CALL_NS)
        return 0;
    return link_order(trial, ORDER_SOLVE, NULL) ? -1 : returns_read(trial);
}

int round_play(struct trial *trial, struct round round) {
    struct evidence evidence;
    // The runner sees the patterns, so they come from a hash of the key and not from the key itself.
    uint64_t patterns = random_next(&(struct random){.key = round.inputs.key});
    phases_enter(PHASE_REFERENCE);
    if (oracle_generate(trial, false, round.inputs, NO_REGION) || host_wait(trial->host, &trial->reason))
        return -1;
    phases_enter(PHASE_ROUNDS);
    if (warm_interpreter(trial) ||
        exchange(trial, round.traced ? ORDER_TRACE : ORDER_SOLVE, patterns, &round))
        return -1;
    phases_enter(PHASE_COMPARISON);
    if (oracle_examine(trial, true, &evidence) || diagnosis_judge(trial, &round, &evidence))
        return -1;
    if (trial->oracle.vacuous && round.check != CHECK_STRESS && round.check != CHECK_PERTURBATION &&
        round.check != CHECK_SHAPES)
        return FAIL(&trial->reason, "most of the reference's result is NaN, or is lost to its own rounding");
    phases_enter(PHASE_ROUNDS);
    record_pass(trial, round.check, &evidence);
    return 0;
}
