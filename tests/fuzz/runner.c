// The runner's half of the control page, and what a sandbox prints. A place that the judge accepts lies in
// the arena, and no message can add a line to a verdict or pass for the judge's own.
#include "engine/job/advice.h"
#include "engine/trial/link.h"
#include "engine/trial/profile.h"
#include "engine/trial/returns.h"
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

static void check_place(const struct trial *trial, int tensor) {
    const struct place *place = &trial->arena.slots[tensor].returned;
    struct kit_tensor sized = shape_tensor(&trial->problem, trial->shape, tensor);
    __int128 last = 0, size = trial->problem.tensors[tensor].dtype->size;
    for (int axis = 0; place->span && axis < sized.rank; axis++) {
        assert(place->strides.of[axis] >= 0);
        last += (__int128)(sized.shape[axis] - 1) * place->strides.of[axis];
    }
    assert(!place->span || (last + 1) * size == place->span);
    assert((__int128)place->offset + place->span <= ARENA_BYTES);
    assert(place->span <= trial->arena.slots[tensor].bytes + CONTROL_MAX_PADDING);
    assert(!place->in_order || place->span == trial->arena.slots[tensor].bytes);
}

static void check_failure(const struct trial *trial) {
    SCOPED_JSON cJSON *result = result_new(NULL, trial->verdict, trial->check, trial->reason.text);
    SCOPED_TEXT line = {0};
    result_verdict_line(result, &line);
    assert(json_number(result, "judged") == 1 && trial->verdict != VERDICT_PASS && text_is_clean(line.data));
    for (const char *at = text_string(&trial->detail); *at; at = strchr(at, '\n') + 1)
        assert(starts_with(at, "kernel| "));
}

static void read_as_output(struct input input) {
    struct compile compile = {0};
    SCOPED_TEXT first = {0};
    text_add(&compile.sandbox.output, input.data, input.size);
    compile_first_error(&compile, &first);
    assert(!strchr(text_string(&first), '\n'));
    text_free(&compile.sandbox.output);
}

static void read_as_profile(struct trial *trial, struct input input) {
    SCOPED_JSON cJSON *result = cJSON_Parse("{\"shapes\": [{\"median_ns\": 1, \"fraction\": 1}]}");
    SCOPED_TEXT text = {0};
    take(&input, &link_page(trial)->profile, sizeof(struct control_profile));
    profile_read(trial, 0);
    json_set(json_get(result, "shapes")->child, "profile", trial->profiles[0]);
    advice_render(result, &text);
    assert(!strstr(text.data, "\nverdict") && !strchr(text.data, '\r'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct control page;
    static struct device device = {.units = 132, .unit = {2048, 32, 65536, 228 << 10, 1024}};
    static struct host host = {.kind = &cuda_kind, .device = &device};
    static cJSON python;
    const struct catalog *catalog = fuzz_catalog();
    struct input input = {data, size};
    uint8_t choices[2] = {0};
    take(&input, choices, sizeof choices);
    settings_default(&host.settings);
    struct trial trial = {&host, .python = &python, .loaded = true, .runner.control.base = (char *)&page,
                          .problem = catalog->entries[choices[0] % catalog->count].problem};
    trial.shape = &problem_workload(&trial.problem, false)->shapes[0];
    trial.arena.shared.bytes = ARENA_BYTES;
    page = (struct control){.answered = 1, .failure = choices[1] < 192 ? 0 : (int8_t)(choices[1] - 200)};
    for (int i = 0; i < trial.problem.tensor_count; i++) {
        trial.arena.slots[i].bytes = shape_bytes(&trial.problem, trial.shape, i);
        if (!page.failure && tensor_is_result(&trial.problem.tensors[i]))
            take(&input, &page.places[i], sizeof page.places[i]);
    }
    read_as_output(input);
    read_as_profile(&trial, input);
    take(&input, page.message, sizeof page.message);
    take(&input, page.detail, sizeof page.detail);
    if (link_order(&trial, ORDER_SOLVE, NULL) || returns_read(&trial))
        check_failure(&trial);
    else
        for (int i = 0; i < trial.problem.tensor_count; i++)
            check_place(&trial, i);
    text_free(&trial.detail);
    return 0;
}
