// Holds each problem's reference, as the judge builds it for $DEVICE, to its formula in tests/formulas.
#include "tests/unit/unit.h"

#include "engine/base/random.h"
#include "engine/judge/attempt.h"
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

static struct target target;
static struct hardware hardware;
static struct job job;
static struct catalog catalog;
static struct error error;
static struct attempt attempt;
static struct rig *const rig = &attempt.rig;
// The host's copy of each tensor, fetched a page at a time as it is read.
static struct {
    uint8_t *bytes;
    bool *fetched;
} copies[MAX_TENSORS];

#define REQUIRE(call)                                                                                        \
    do {                                                                                                     \
        if (call)                                                                                            \
            fail_msg("%s %s", error.text, attempt.findings.failure.reason.text);                             \
    } while (0)

static void open_problem(const struct catalog_entry *entry) {
    job = (struct job){
        .settings = *target.settings, .problem_code = entry->code.data, .repeats = true, .seed.key = 1};
    REQUIRE(problem_parse(&job.problem, entry->json.data, &error) ||
            attempt_plan(&attempt, &hardware, &job, NULL, PURPOSE_VERDICT) ||
            build_problem_only(&attempt.build));
    REQUIRE(measure_open_arena(rig) || oracle_open(&rig->oracle, &rig->arena, rig->plan,
                                                   &attempt.build.artifact, &attempt.findings.failure));
}

double at(int tensor, int64_t index) {
    const struct slot *slot = &rig->arena.slots[tensor];
    const struct dtype *dtype = job.problem.tensors[tensor].dtype;
    size_t offset = (size_t)index * dtype->size, first = offset / PAGE * PAGE;
    REQUIRE(offset >= slot->bytes);
    if (!copies[tensor].fetched[offset / PAGE])
        REQUIRE(target.kind->transfer(copies[tensor].bytes + first, (char *)slot->original + first,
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
        REQUIRE(oracle_element(&rig->oracle, tensor, (uint64_t)index, &element));
        struct truth truth = subject->truth_of(
            (struct question){rig->arena.shape->dims, tensor, index, !sample, element.wanted});
        double allowed = truth.scale == EXACT
                             ? 0
                             : job.problem.tensors[tensor].rms / 20 * fmax(fabs(truth.value), truth.scale);
        if (!((element.wanted == truth.value || fabs(element.wanted - truth.value) <= allowed) &&
              fabs(element.scale - truth.scale) <= 1e-2 * fabs(truth.scale)))
            fail_msg("%s, element %lld: %g at scale %g, but fp64 gives %g at scale %g",
                     job.problem.tensors[tensor].name, (long long)index, element.wanted, element.scale,
                     truth.value, truth.scale);
    }
}

static void check_result(const struct subject *subject, int tensor, struct random *random) {
    struct kit_tensor sized = shape_tensor(&job.problem, rig->arena.shape, tensor);
    int64_t width = sized.shape[sized.rank - 1],
            rows = (int64_t)shape_elements(&job.problem, rig->arena.shape, tensor) / width;
    for (int i = 0; i < (target.kind->gpu ? subject->gpu_rows : subject->rows); i++)
        check_row(subject, tensor,
                  i == 0   ? rows - 1
                  : i == 2 ? 0
                           : random_below(random, rows),
                  width, random);
    if (job.problem.tensors[tensor].role == ROLE_STATE)
        check_row(subject, tensor,
                  rows - sized.shape[sized.rank - 2] + rig->arena.shape->dims[subject->updated_dim], width,
                  random);
}

static void check_round(const struct subject *subject, struct recipe recipe) {
    struct random random = {.key = recipe.key};
    struct evidence evidence;
    REQUIRE(oracle_generate(&rig->oracle, true, recipe, NO_REGION) ||
            oracle_generate(&rig->oracle, false, recipe, NO_REGION) ||
            oracle_examine(&rig->oracle, false, &evidence));
    for (int i = 0; i < job.problem.tensor_count; i++) {
        copies[i].bytes = reallocate(copies[i].bytes, rig->arena.slots[i].bytes, 1);
        free(copies[i].fetched);
        copies[i].fetched = allocate(rig->arena.slots[i].bytes / PAGE + 1);
    }
    for (int i = 0; i < job.problem.tensor_count; i++)
        if (tensor_is_result(&job.problem.tensors[i]))
            check_result(subject, i, &random);
}

// Every case at the first shape, then the cases in turn at each other scored and hidden shape.
static void matches_fp64(void **state) {
    const struct subject *subject = *state;
    open_problem(catalog_find(&catalog, subject->name, &error));
    int cases = job.problem.stress_count + 1;
    for (int i = 0; i < cases + attempt.plan.shape_count - 1;
         i += target.kind->gpu ? subject->gpu_round_step : 1) {
        round_set_shape(rig, i < cases ? 0 : i - cases + 1);
        check_round(subject, (struct recipe){.key = (uint64_t)i, .stress = i % cases});
    }
    attempt_free(&attempt);
    problem_free(&job.problem);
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
    if (target_open(&target, &settings, &error) || hardware_open(&hardware, &target, NULL, &error) ||
        catalog_load(&catalog, &(struct words){0}, &error)) {
        print_error("%s\n", error.text);
        return 1;
    }
    int failures = cmocka_run_group_tests_name("references", tests, NULL, NULL);
    catalog_free(&catalog);
    hardware_close(&hardware);
    target_close(&target);
    return failures;
}
