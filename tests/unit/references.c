// Holds each problem's reference, as the judge builds it for $DEVICE, to its formula in tests/formulas.
#include "tests/unit/unit.h"

#include "engine/job/job.h"
#include "engine/problem/catalog.h"
#include "engine/trial/oracle.h"
#include "engine/trial/round.h"
#include "tests/formulas/formulas.h"

#include <stdlib.h>

enum { SAMPLES = 24, PAGE = 1 << 18 };

// On a GPU a formula may take seconds for one row, so those get fewer rows and only some of the rounds.
static const struct subject {
    const char *name;
    formula *truth_of;
    int rows, gpu_rows, gpu_round_step;
    int updated_dim; // the dimension that says which row of a state is written
} subjects[] = {
    {"softmax", softmax, 16, 16, 1, 0},
    {"conv2d", conv2d, 16, 16, 1, 0},
    {"fp8-gemm", fp8_gemm, 16, 16, 1, 0},
    {"topk", topk, 4, 2, 1, 0},
    {"w4a16-gemm", w4a16_gemm, 8, 4, 1, 0},
    {"moe-swiglu", moe_swiglu, 8, 2, 2, 0},
    {"paged-attention", paged_attention, 8, 4, 1, 0},
    {"kda", kda, 4, 2, 2, 0},
    {"mla-decode", mla_decode, 2, 1, 6, 3},
};

static struct host host;
static struct catalog catalog;
static struct error error;
static struct trial trial;
// The host's copy of each tensor, fetched a page at a time as it is read.
static struct {
    uint8_t *bytes;
    bool *fetched;
} copies[MAX_TENSORS];

#define REQUIRE(call)                                                                                        \
    do {                                                                                                     \
        if (call)                                                                                            \
            fail_msg("%s %s", error.text, trial.reason.text);                                                \
    } while (0)

static void open_trial(const struct catalog_entry *entry) {
    trial = (struct trial){.host = &host, .submission.library_fd = -1};
    REQUIRE(problem_parse(&trial.problem, entry->json.data, &error));
    REQUIRE(compile_start_operations(&trial.operations, &host, &error) ||
            compile_start_problem(&trial.reference, &host, &trial.problem, entry->code.data, &error));
    REQUIRE(compile_finish_trusted(&trial.operations, &host, &error) ||
            compile_finish_trusted(&trial.reference, &host, &error));
    REQUIRE(host_occupy(&host, trial.operations.library_fd, &error) || oracle_open(&trial));
    const struct workload *workload = problem_workload(&trial.problem, host.kind->gpu);
    memcpy(trial.shapes, workload->shapes, sizeof workload->shapes);
    trial.scored_count = workload->shape_count;
    trial.shape_count = trial.scored_count +
                        hidden_shapes(&trial.problem, workload, 1, false, trial.shapes + trial.scored_count);
    REQUIRE(arena_open(&trial.arena, &host, &trial.problem, trial.shapes, trial.shape_count, false, &error));
}

double at(int tensor, int64_t index) {
    const struct slot *slot = &trial.arena.slots[tensor];
    const struct dtype *dtype = trial.problem.tensors[tensor].dtype;
    size_t offset = (size_t)index * dtype->size, first = offset / PAGE * PAGE;
    REQUIRE(offset >= slot->bytes);
    if (!copies[tensor].fetched[offset / PAGE])
        REQUIRE(host.kind->transfer(copies[tensor].bytes + first, (char *)slot->original + first,
                                    slot->bytes - first < PAGE ? slot->bytes - first : PAGE, &error));
    copies[tensor].fetched[offset / PAGE] = true;
    const uint8_t *bytes = copies[tensor].bytes + offset;
    union {
        uint32_t bits;
        int32_t whole;
        float value;
    } word = {0};
    if (dtype->kit == KIT_U8)
        return *bytes;
    if (dtype->kit == KIT_E4M3) {
        assert_int_not_equal(*bytes & 0x7f, 0x7f);
        return (*bytes >> 7 ? -1 : 1) *
               (*bytes & 0x78 ? ldexp(8 + (*bytes & 7), (*bytes >> 3 & 15) - 10) : (*bytes & 7) / 512.0);
    }
    word.bits =
        dtype->kit == KIT_BF16 ? (uint32_t) * (const uint16_t *)bytes << 16 : *(const uint32_t *)bytes;
    return dtype->kit == KIT_I32 ? (double)word.whole : word.value;
}

// The reference may use a twentieth of the RMS bound, at the worst of the sampled elements.
static void check_row(const struct subject *subject, int tensor, int64_t row, int64_t width,
                      struct random *random) {
    for (int sample = 0; sample < SAMPLES; sample++) {
        int64_t index = row * width + (sample == 0   ? 0
                                       : sample == 1 ? width - 1
                                                     : random_below(random, width));
        struct element element;
        REQUIRE(oracle_element(&trial, tensor, (uint64_t)index, &element));
        struct truth truth =
            subject->truth_of((struct question){trial.shape->dims, tensor, index, !sample, element.wanted});
        double allowed = truth.scale == EXACT
                             ? 0
                             : trial.problem.tensors[tensor].rms / 20 * fmax(fabs(truth.value), truth.scale);
        if (!((element.wanted == truth.value || fabs(element.wanted - truth.value) <= allowed) &&
              fabs(element.scale - truth.scale) <= 1e-2 * fabs(truth.scale)))
            fail_msg("%s, element %lld: %g at scale %g, but fp64 gives %g at scale %g",
                     trial.problem.tensors[tensor].name, (long long)index, element.wanted, element.scale,
                     truth.value, truth.scale);
    }
}

static void check_result(const struct subject *subject, int tensor, struct random *random) {
    struct kit_tensor sized = shape_tensor(&trial.problem, trial.shape, tensor);
    int64_t width = sized.shape[sized.rank - 1],
            rows = (int64_t)shape_elements(&trial.problem, trial.shape, tensor) / width;
    for (int i = 0; i < (host.kind->gpu ? subject->gpu_rows : subject->rows); i++)
        check_row(subject, tensor,
                  i == 0   ? rows - 1
                  : i == 2 ? 0
                           : random_below(random, rows),
                  width, random);
    if (trial.problem.tensors[tensor].role == ROLE_STATE)
        check_row(subject, tensor,
                  rows - sized.shape[sized.rank - 2] + trial.shape->dims[subject->updated_dim], width,
                  random);
}

static void check_round(const struct subject *subject, struct recipe recipe) {
    struct random random = {.key = recipe.key};
    struct evidence evidence;
    REQUIRE(oracle_generate(&trial, true, recipe, NO_REGION) ||
            oracle_generate(&trial, false, recipe, NO_REGION) || oracle_examine(&trial, false, &evidence));
    for (int i = 0; i < trial.problem.tensor_count; i++) {
        copies[i].bytes = reallocate(copies[i].bytes, trial.arena.slots[i].bytes, 1);
        free(copies[i].fetched);
        copies[i].fetched = allocate(trial.arena.slots[i].bytes / PAGE + 1);
    }
    for (int i = 0; i < trial.problem.tensor_count; i++)
        if (tensor_is_result(&trial.problem.tensors[i]))
            check_result(subject, i, &random);
}

// Every case at the first shape, then the cases in turn at each other scored and hidden shape.
static void matches_fp64(void **state) {
    const struct subject *subject = *state;
    open_trial(catalog_find(&catalog, subject->name, &error));
    int cases = trial.problem.stress_count + 1;
    for (int i = 0; i < cases + trial.shape_count - 1; i += host.kind->gpu ? subject->gpu_round_step : 1) {
        round_set_shape(&trial, i < cases ? 0 : i - cases + 1);
        check_round(subject, (struct recipe){.key = (uint64_t)i, .stress = i % cases});
    }
    trial_free(&trial);
}

TEST(every_problem_has_a_formula) {
    assert_int_equal(catalog.count, COUNT(subjects));
}

int main(void) {
    struct CMUnitTest tests[1 + COUNT(subjects)] = {cmocka_unit_test(every_problem_has_a_formula)};
    for (size_t i = 0; i < COUNT(subjects); i++)
        tests[1 + i] = (struct CMUnitTest){
            .name = subjects[i].name, .test_func = matches_fp64, .initial_state = (void *)&subjects[i]};
    struct settings settings;
    settings_default(&settings);
    COPY_STRING(settings.device, getenv("DEVICE") ? getenv("DEVICE") : "cpu");
    SCOPED_JSON cJSON *job = job_for_checkup(&settings, false);
    if (host_open(&host, job, &error) || catalog_load(&catalog, &(struct words){0}, &error)) {
        print_error("%s\n", error.text);
        return 1;
    }
    int failures = cmocka_run_group_tests_name("references", tests, NULL, NULL);
    catalog_free(&catalog);
    host_close(&host);
    return failures;
}
