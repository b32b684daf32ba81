/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/excerpts.h"

#include "report/printable.h"
#include "report/render.h"
#include "symbol/source.h"

#define CONTEXT_LINES 6
#define MAX_SAMPLED_LINES 5000 /* the hottest; keeps the page small */

static json_t *source_text(const char *line)
{
    g_auto(GStrv) cells = g_strsplit(line, "\t", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **cell = cells; *cell; cell++) {
        if (cell != cells)
            g_string_append_c(text, '\t');
        append_printable(text, *cell);
    }
    return json_string(text->str);
}

static int compare_excerpts(const Place *a, const Place *b)
{
    int order = g_strcmp0(a->function, b->function);
    return order != 0 ? order : g_strcmp0(a->file, b->file);
}

static int compare_rows(const void *left, const void *right)
{
    const Place *a = &((const ReportRow *)left)->place, *b = &((const ReportRow *)right)->place;
    int order = compare_excerpts(a, b);
    return order != 0 ? order : (a->line > b->line) - (a->line < b->line);
}

/* `rows` are those of one function in one file, by line. */
static json_t *excerpt(Sources *sources, const ReportRow *rows, unsigned count)
{
    const char *file = rows[0].place.file;
    json_t *lines = json_array();
    int64_t number = 1;

    for (unsigned next = 0; next < count || number <= rows[count - 1].place.line + CONTEXT_LINES;
         number++) {
        bool trailing = next > 0 && number <= rows[next - 1].place.line + CONTEXT_LINES;
        if (!trailing)
            number = MAX(number, (int64_t)rows[next].place.line - CONTEXT_LINES);

        /* A line has a row for each function that it was inlined into. */
        double percent = 0;
        unsigned first = next;
        for (; next < count && rows[next].place.line == number; next++)
            percent += rows[next].self.percent;

        const char *text = sources_line(sources, file, number);
        if (text || next > first)
            json_array_append_new(lines, json_pack("{sI so so*}", "number", (json_int_t)number,
                                                   "text", source_text(text ? text : ""), "percent",
                                                   next > first ? json_real(percent) : NULL));
    }
    return json_pack("{so so so}", "function", json_text(rows[0].place.function), "file",
                     json_text(file), "lines", lines);
}

json_t *excerpts_json(const Report *by_line, Symbols *symbols)
{
    g_autoptr(GArray) located = g_array_new(false, false, sizeof(ReportRow));
    for (unsigned i = 0; i < by_line->rows->len && located->len < MAX_SAMPLED_LINES; i++) {
        const ReportRow *row = report_row(by_line, i);
        const Place *place = &row->place;
        if (place->function && place->file && place->line > 0 && place->line <= G_MAXINT &&
            row->self.samples > 0)
            g_array_append_vals(located, row, 1);
    }
    g_array_sort(located, compare_rows);

    g_autoptr(Sources) sources = sources_new(symbols);
    const ReportRow *rows = (const ReportRow *)located->data;
    json_t *excerpts = json_array();
    for (unsigned start = 0, end = 0; start < located->len; start = end) {
        while (end < located->len && compare_excerpts(&rows[start].place, &rows[end].place) == 0)
            end++;
        json_array_append_new(excerpts, excerpt(sources, &rows[start], end - start));
    }
    return excerpts;
}
