#include "fs/notes.h"

#include "engine/base/file.h"

#include <errno.h>

enum { NOTE_SIZE = 4096 };

static const char *const folder_names[FOLDER_COUNT] = {"full",        "test",    "benchmark",
                                                       "leaderboard", "problem", "views"};

#define NUMBERS(X)                                                                                           \
    X(mode) X(uid) X(gid) X(linked) X(changed) X(unflushed) X(spoiled) X(replaces) X(becoming) X(run)

int notes_write(const char *path, const struct file *file) {
    SCOPED_JSON cJSON *note = cJSON_CreateObject();
    SCOPED_TEXT text = {0};
    if (file->place.folder != FOLDER_VIEWS)
        json_set_string(note, "problem", file->desk->view->ledgers[file->place.problem]->name);
    json_set_string(note, "folder", folder_names[file->place.folder]);
    json_set_string(note, "name", file->name);
#define PUT(field) json_set_number(note, #field, file->field);
    NUMBERS(PUT)
    json_print(note, false, &text);
    text_printf(&text, "%*s", NOTE_SIZE - (int)text.size, "\n");
    return file_write_part(path, 0, text.data, text.size);
}

int notes_read(const char *path, struct file *file) {
    SCOPED_TEXT text = {0};
    int status = file_read(path, NOTE_SIZE, &text);
    if (status && status != -ENOENT)
        return status;
    SCOPED_JSON cJSON *note = cJSON_Parse(text_string(&text));
    int folder = find_name(json_string(note, "folder"), folder_names, FOLDER_COUNT);
    int problem = folder == FOLDER_VIEWS
                      ? 0
                      : words_find(&file->desk->view->roster->slots, json_string(note, "problem"));
    if (folder < 0 || !json_string(note, "name")[0])
        return -EINVAL;
#define GET(field) file->field = (__typeof__(file->field))json_number(note, #field);
    NUMBERS(GET)
    file->place = (struct place){(unsigned)problem, (unsigned)folder};
    file->name = format("%s", json_string(note, "name"));
    return problem < 0 ? -ENODEV : 0;
}
