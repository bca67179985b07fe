#include "engine/build/records.h"

#include <errno.h>
#include <string.h>

void records_add(struct text *records, const char *name, const struct text *body) {
    text_printf(records, "%s %zu\n", name, body ? body->size : 0);
    if (body)
        text_add(records, text_string(body), body->size);
}

int records_take(struct text *records, struct record *record) {
    size_t line = strcspn(text_string(records), "\n");
    uint64_t size;
    if (line >= sizeof record->name)
        return -EINVAL;
    if (line == records->size)
        return -EAGAIN;
    copy_string(record->name, line + 1, records->data);
    char *space = strchr(record->name, ' ');
    if (!space || records->data[line] != '\n' || !parse_count(space + 1, &size) || size > RECORD_LIMIT)
        return -EINVAL;
    size_t end = line + 1 + size;
    if (end > records->size)
        return -EAGAIN;
    *space = '\0';
    record->body = (struct text){0};
    text_add(&record->body, records->data + line + 1, size);
    records->size -= end;
    memmove(records->data, records->data + end, records->size + 1);
    return 0;
}
