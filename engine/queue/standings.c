#include "engine/queue/standings.h"

#include "engine/queue/board.h"

#include <stdlib.h>
#include <string.h>

static cJSON *make_row(const struct view *view) {
    cJSON *row = cJSON_CreateObject(), *scores = cJSON_CreateObject();
    json_set_string(row, "view", view->id ? view->name : ".");
    json_set_number(row, "view_id", view->id);
    json_set_string(row, "label", view->rules.label);
    json_set_number(row, "removed", view->removed);
    json_set_number(row, "runs", (double)view->counted);
    board_add_means(view, NULL, row);
    for (size_t i = 0; i < view->views->slots.offered.count; i++) {
        const struct run_index *index = view->indexes[view->views->slots.order[i]];
        if (rules_allow_problem(&view->rules, index->name))
            json_set_number(scores, index->name, index->best ? index->best->score : 0);
    }
    json_set(row, "scores", scores);
    return row;
}

static int compare_rows(const void *left, const void *right) {
    const cJSON *a = *(cJSON *const *)left, *b = *(cJSON *const *)right;
    double lead = json_number(a, "mean") - json_number(b, "mean");
    return lead != 0 ? (lead < 0) - (lead > 0) : (int)(json_number(a, "view_id") - json_number(b, "view_id"));
}

cJSON *standings_to_json(const struct views *views, bool with_removed) {
    SCOPED_FREE cJSON **rows = allocate(views->count * sizeof(void *));
    cJSON *list = cJSON_CreateArray();
    size_t count = 0;
    for (size_t id = 0; id < views->count; id++) {
        const struct view *view = views->by_id[id];
        if (view && (view->removed ? with_removed && view->totals.runs : id || view->totals.runs))
            rows[count++] = make_row(view);
    }
    qsort(rows, count, sizeof(void *), compare_rows);
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(list, rows[i]);
    return list;
}

static void add_figure(struct words *cells, const cJSON *number) {
    SCOPED_TEXT shown = {0};
    if (number)
        result_score_text(number->valuedouble, &shown);
    words_add(cells, text_string(&shown));
}

// The cells of one row, or with no row, the headings. A problem that the view is not offered stays empty.
static void list_cells(const cJSON *row, const struct words *problems, struct words *cells) {
    static const char *const figures[] = {"mean", "mean_valid", "peak_fraction_mean"};
    static const char *const counts[] = {"valid", "problems", "runs", "removed"};
    words_add(cells, row ? json_string(row, "view") : "view");
    words_add(cells, row ? json_string(row, "label") : "label");
    for (size_t i = 0; i < COUNT(figures); i++)
        row ? add_figure(cells, json_get(row, figures[i])) : words_add(cells, figures[i]);
    for (size_t i = 0; i < COUNT(counts); i++)
        words_take(cells, row ? format("%.0f", json_number(row, counts[i])) : format("%s", counts[i]));
    for (size_t i = 0; i < problems->count; i++)
        row ? add_figure(cells, json_get(json_get(row, "scores"), problems->items[i]))
            : words_add(cells, problems->items[i]);
}

static size_t list_table(const cJSON *rows, const struct words *problems, struct words *cells) {
    const cJSON *row;
    list_cells(NULL, problems, cells);
    size_t columns = cells->count;
    cJSON_ArrayForEach(row, rows) {
        list_cells(row, problems, cells);
    }
    return columns;
}

static size_t count_characters(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

void standings_print(const cJSON *rows, const struct words *problems, struct text *out) {
    SCOPED_WORDS cells = {0};
    size_t columns = list_table(rows, problems, &cells);
    SCOPED_FREE size_t *widths = allocate(columns * sizeof *widths);
    for (size_t i = 0; i < cells.count; i++)
        if (count_characters(cells.items[i]) > widths[i % columns])
            widths[i % columns] = count_characters(cells.items[i]);
    for (size_t i = 0; i < cells.count; i++) {
        const char *cell = cells.items[i][0] ? cells.items[i] : "-";
        bool last = (i + 1) % columns == 0;
        text_printf(out, "%s%*s", cell, last ? 0 : (int)(widths[i % columns] - count_characters(cell)) + 2,
                    "");
        text_puts(out, last ? "\n" : "");
    }
}

// A spreadsheet runs a cell that begins like a formula, even in quotes, unless an apostrophe comes first.
static void add_csv_cell(const char *cell, struct text *out) {
    const char *first = cell + strspn(cell, " ");
    bool formula = *first && strchr("=+-@\t", *first), quoted = formula || strpbrk(cell, ",;\"\t ");
    text_puts(out, formula ? "\"'" : quoted ? "\"" : "");
    for (; *cell; cell++)
        text_add(out, *cell == '"' ? "\"\"" : cell, *cell == '"' ? 2 : 1);
    text_puts(out, quoted ? "\"" : "");
}

void standings_print_csv(const cJSON *rows, const struct words *problems, struct text *out) {
    SCOPED_WORDS cells = {0};
    size_t columns = list_table(rows, problems, &cells);
    for (size_t i = 0; i < cells.count; i++) {
        add_csv_cell(cells.items[i], out);
        text_puts(out, (i + 1) % columns ? "," : "\n");
    }
}
