// The runner's half of the control page, and what a sandbox prints. A place that the judge accepts lies in
// the arena, and no message can add a line to a verdict or pass for the judge's own.
#include "engine/build/python.h"
#include "engine/conclude/verdict.h"
#include "engine/job/advice.h"
#include "engine/measure/measure.h"
#include "engine/measure/profile.h"
#include "engine/measure/returns.h"
#include "tests/fuzz/fuzz.h"

#define ARENA_BYTES (64 * MIB)

struct input {
    const uint8_t *data;
    size_t size;
};

static void take(struct input *input, void *to, size_t size) {
    size = size < input->size ? size : input->size;
    if (size)
        memcpy(to, input->data, size);
    *input = (struct input){input->data + size, input->size - size};
}

static void check_place(const struct rig *rig, int tensor) {
    const struct place *place = &rig->arena.slots[tensor].returned;
    struct kit_tensor sized = shape_tensor(rig->plan->problem, rig->arena.shape, tensor);
    __int128 last = 0, size = rig->plan->problem->tensors[tensor].dtype->size;
    for (int axis = 0; place->span && axis < sized.rank; axis++) {
        assert(place->strides.of[axis] >= 0);
        last += (__int128)(sized.shape[axis] - 1) * place->strides.of[axis];
    }
    assert(!place->span || (last + 1) * size == place->span);
    assert((__int128)place->offset + place->span <= ARENA_BYTES);
    assert(place->span <= rig->arena.slots[tensor].bytes + CONTROL_MAX_PADDING);
    assert(!place->in_order || place->span == rig->arena.slots[tensor].bytes);
}

static void check_failure(const struct rig *rig) {
    struct outcome outcome = verdict_of(&rig->findings->failure);
    SCOPED_JSON cJSON *result = result_new(NULL, outcome.verdict, outcome.word, outcome.reason);
    SCOPED_TEXT line = {0};
    result_verdict_line(result, &line);
    assert(json_number(result, "judged") == 1 && outcome.verdict != VERDICT_PASS && text_is_clean(line.data));
    for (const char *at = text_string(&rig->findings->failure.detail); *at; at = strchr(at, '\n') + 1)
        assert(starts_with(at, "kernel| "));
}

static void read_as_output(struct input input) {
    struct compiler compile = {0};
    SCOPED_TEXT first = {0};
    text_add(&compile.sandbox.output, input.data, input.size);
    compiler_first_error(&compile, &first);
    assert(!strchr(text_string(&first), '\n'));
    text_free(&compile.sandbox.output);
}

static void read_as_profile(struct rig *rig, struct input input) {
    SCOPED_JSON cJSON *result = cJSON_Parse("{\"shapes\": [{\"median_ns\": 1, \"fraction\": 1}]}");
    SCOPED_TEXT text = {0};
    take(&input, &rig->link.runner->page->profile, sizeof(struct control_profile));
    profile_read(rig, 0);
    json_set(json_get(result, "shapes")->child, "profile", rig->findings->profiles[0]);
    advice_render(result, &text);
    assert(!strstr(text.data, "\nverdict") && !strchr(text.data, '\r'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct control page;
    static struct device device = {.units = 132, .unit = {2048, 32, 65536, 228 << 10, 1024}};
    static struct target target;
    static struct hardware hardware = {&target, &device, &cuda_kind};
    struct artifact artifact = {python_language.traits, .runner = {.page = &page}};
    struct findings findings = {.failure.stage = STAGE_RUN};
    const struct catalog *catalog = fuzz_catalog();
    struct input input = {data, size};
    uint8_t choices[2] = {0};
    take(&input, choices, sizeof choices);
    struct plan plan = {.problem = &catalog->entries[choices[0] % catalog->count].problem};
    struct rig whole, *rig = &whole;
    settings_default(&plan.settings);
    measure_begin(rig, &plan, &hardware, &artifact, &findings);
    rig->link.loaded = true;
    rig->arena =
        (struct arena){&hardware, plan.problem, plan.problem->cpu.shapes, .shared.bytes = ARENA_BYTES};
    page = (struct control){.answered = 1, .failure = choices[1] < 192 ? 0 : (int8_t)(choices[1] - 200)};
    for (int i = 0; i < rig->plan->problem->tensor_count; i++) {
        rig->arena.slots[i].bytes = shape_bytes(rig->plan->problem, rig->arena.shape, i);
        if (!page.failure && tensor_is_result(&rig->plan->problem->tensors[i]))
            take(&input, &page.places[i], sizeof page.places[i]);
    }
    read_as_output(input);
    read_as_profile(rig, input);
    take(&input, page.message, sizeof page.message);
    take(&input, page.detail, sizeof page.detail);
    if (link_order(&rig->link, ORDER_SOLVE, NULL) || returns_read(&rig->link))
        check_failure(rig);
    else
        for (int i = 0; i < rig->plan->problem->tensor_count; i++)
            check_place(rig, i);
    text_free(&rig->findings->failure.detail);
    return 0;
}
