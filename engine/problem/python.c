// The section of problem.json that tells the Python shim how a Model is built and what `reference` offers.
#include "engine/problem/parse.h"
#include "engine/problem/shape.h"

static int check_expressions(const struct problem *problem, const cJSON *list, struct fault *fault) {
    double value;
    if (!cJSON_IsArray(list))
        return FAULT(fault, list, "'%s' must list expressions", list->string);
    for (const cJSON *item = list->child; item; item = item->next) {
        if (!cJSON_IsString(item))
            return FAULT(fault, item, "each entry of '%s' must be a string", list->string);
        if (shape_try_expression(item->valuestring, problem, problem->gpu.shapes, &value, &fault->error))
            return FAULT(fault, item, "%s: %s", list->string, fault->error.text);
    }
    return 0;
}

static int check_init(const struct problem *problem, const cJSON *python, struct fault *fault) {
    const cJSON *init = json_get(python, "init"), *name;
    if (init && !cJSON_IsArray(init))
        return FAULT(fault, init, "'init' must be a list");
    cJSON_ArrayForEach(name, init) {
        if (!cJSON_IsString(name) || (!json_get(json_get(problem->json, "dims"), name->valuestring) &&
                                      !json_get(json_get(python, "constants"), name->valuestring)))
            return FAULT(fault, name, "each entry of 'init' must name a dimension or a constant");
    }
    return 0;
}

int parse_python(const struct problem *problem, struct fault *fault) {
    static const char *const keys[] = {"constants", "extra_state", "decoys", "init"};
    const cJSON *python = json_get(problem->json, "python"), *item;
    if (python && parse_known_keys(python, keys, COUNT(keys), fault))
        return -1;
    for (size_t i = 0; i + 1 < COUNT(keys); i++)
        if (json_get(python, keys[i]) && !cJSON_IsObject(json_get(python, keys[i])))
            return FAULT(fault, json_get(python, keys[i]), "'%s' must be an object", keys[i]);
    cJSON_ArrayForEach(item, json_get(python, "extra_state")) {
        if (check_expressions(problem, item, fault))
            return -1;
    }
    cJSON_ArrayForEach(item, json_get(python, "decoys")) {
        if (!json_get(json_get(problem->json, "tensors"), item->string) || cJSON_GetArraySize(item) != 2)
            return FAULT(fault, item, "each decoy must name a tensor, and give its first and last value");
        if (check_expressions(problem, item, fault))
            return -1;
    }
    return check_init(problem, python, fault);
}
