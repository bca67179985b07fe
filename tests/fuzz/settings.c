// A view's settings: whatever is accepted can be shown, and whatever is refused has a cause.
#include "engine/queue/rules.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_WORDS known = {0};
    struct rules rules;
    struct error error = {0};
    WORDS_ADD(&known, "softmax", "kda");
    if (rules_parse(&rules, (const char *)data, size, &known, &error)) {
        assert(starts_with(error.text, "line ") || strstr(error.text, "not text"));
    } else {
        assert(text_is_clean(rules.label) && rules.modes < 1U << MODE_COUNT);
        assert(rules.wait >= 0 && rules.wait <= 1e6);
        assert(rules_allow_problem(&rules, "softmax") || rules_allow_problem(&rules, "kda"));
    }
    rules_free(&rules);
    return 0;
}
