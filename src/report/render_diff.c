/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/diff.h"
#include "report/table.h"
#include "report/view.h"

static void render_side(GString *out, const char *label, const Summary *summary,
                        const TextStyle *style)
{
    g_autofree char *load = summary->sleep == SLEEP_NOT_MEASURED
                                ? g_strdup("")
                                : g_strdup_printf("CPU load %.2f%%, ", summary->busy.percent);
    append_line(out, style, INK_PLAIN, "%s: %s%s samples in %.3f s", label, load,
                grouped(summary->samples).text, summary->seconds);
}

static void add_row(Table *table, const DiffRow *row)
{
    bool significant = diff_row_significant(row), grew = row->change > 0;
    Ink ink = !significant ? INK_DIM : row->asleep ? INK_CYAN : grew ? INK_RED : INK_GREEN;
    table_cell(table, INK_PLAIN, "%.2f%%", row->old.percent);
    table_cell(table, INK_PLAIN, "%.2f%%", row->new.percent);
    table_cell(table, ink, "%+.2f", row->change);
    table_error(table, row->noise);
    table_text(table, ink, !significant ? "" : grew ? "grew" : "shrank");
    bool note_sleep = row->asleep && !g_str_equal(row->name, ROW_ASLEEP);
    table_cell(table, INK_PLAIN, "%s%s", row->name, note_sleep ? " (asleep)" : "");
    table_text(table, INK_DIM, row->file ? file_basename(row->file) : "");
}

void render_diff_text(GString *out, const Diff *diff, const TextStyle *style)
{
    unsigned changed = 0;
    for (unsigned i = 0; i < diff->rows->len; i++)
        changed += diff_row_significant(diff_row(diff, i));
    append_line(out, style, INK_BOLD, "%s of %s functions changed beyond the noise",
                grouped(changed).text, grouped(diff->rows->len).text);
    render_side(out, "old", diff->old, style);
    render_side(out, "new", diff->new, style);
    g_string_append_c(out, '\n');

    g_autoptr(Table) table = table_new(style);
    table_column(table, "Old", ALIGN_RIGHT);
    table_column(table, "New", ALIGN_RIGHT);
    table_column(table, "Change", ALIGN_RIGHT);
    table_column(table, "Noise", ALIGN_RIGHT);
    table_column(table, "", ALIGN_LEFT);
    table_column(table, "Function", ALIGN_LEFT);
    table_column(table, "Source", ALIGN_LEFT);
    unsigned shown = rows_to_show(diff->rows->len, style->top);
    for (unsigned i = 0; i < shown; i++)
        add_row(table, diff_row(diff, i));
    table_render(table, out);
    if (shown < diff->rows->len)
        append_line(out, style, INK_DIM, "and %s more", grouped(diff->rows->len - shown).text);
}

json_t *render_diff_json(const Diff *diff, unsigned top)
{
    json_t *rows = json_array();
    for (unsigned i = 0; i < rows_to_show(diff->rows->len, top); i++) {
        const DiffRow *row = diff_row(diff, i);
        json_t *object = json_object();
        json_object_set_new(object, "name", json_text(row->name));
        json_object_set_new(object, "file", json_text(row->file));
        json_object_set_new(object, "old", json_measure(row->old.percent));
        json_object_set_new(object, "new", json_measure(row->new.percent));
        json_object_set_new(object, "change", json_measure(row->change));
        json_object_set_new(object, "noise", json_measure(row->noise));
        json_object_set_new(object, "significant", json_boolean(diff_row_significant(row)));
        json_object_set_new(object, "asleep", json_boolean(row->asleep));
        json_array_append_new(rows, object);
    }
    return json_pack("{sososo}", "old", json_summary(diff->old), "new", json_summary(diff->new),
                     "rows", rows);
}
