#include "engine/problem/parse.h"

#include <math.h>

int parse_known_keys(const cJSON *object, const char *const *known, size_t count, struct fault *fault) {
    if (!cJSON_IsObject(object))
        return FAULT(fault, object, "expected an object");
    for (const cJSON *item = object->child; item; item = item->next) {
        if (find_name(item->string, known, count) < 0)
            return FAULT(fault, item, "unknown key '%s'", item->string);
        if (json_get(object, item->string) != item)
            return FAULT(fault, item, "'%s' is named twice", item->string);
    }
    return 0;
}

int parse_whole(const cJSON *object, const char *key, int64_t fallback, int64_t *value, struct fault *fault) {
    double number = json_get(object, key) ? json_number(object, key) : (double)fallback;
    if (number < 1 || number > INT32_MAX || number != floor(number))
        return FAULT(fault, json_get(object, key), "'%s' must be a whole number from 1 to %d", key,
                     INT32_MAX);
    *value = (int64_t)number;
    return 0;
}

int parse_flag(const cJSON *object, const char *key, bool *value, struct fault *fault) {
    const cJSON *flag = json_get(object, key);
    *value = cJSON_IsTrue(flag);
    return !flag || cJSON_IsBool(flag) ? 0 : FAULT(fault, flag, "'%s' must be true or false", key);
}

int parse_range(struct dim *dim, const cJSON *json, struct fault *fault) {
    static const char *const keys[] = {"min", "max", "multiple", "odd"};
    bool odd;
    dim->name = json->string;
    if (parse_known_keys(json, keys, COUNT(keys), fault) || parse_whole(json, "min", 0, &dim->min, fault) ||
        parse_whole(json, "max", 0, &dim->max, fault) ||
        parse_whole(json, "multiple", 1, &dim->step, fault) || parse_flag(json, "odd", &odd, fault))
        return -1;
    if (dim->min > dim->max || dim->min % dim->step)
        return FAULT(fault, json_get(json, "min"),
                     "'min' must be a multiple of 'multiple' and at most 'max'");
    if (odd && (dim->min % 2 == 0 || dim->step != 1))
        return FAULT(fault, json_get(json, "odd"), "'odd' needs an odd 'min' and no 'multiple'");
    dim->step = odd ? 2 : dim->step;
    return 0;
}
