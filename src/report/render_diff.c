/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/diff.h"
#include "report/table.h"
#include "report/view.h"
#include "report/work.h"

#define UNIT_ADVICE                                                                                \
    "For a unit of work, capture passes with --from and --until, or a counter with --watch and "   \
    "compare --per that counter."

static const struct {
    const char *key, *word;
} verdicts[] = {
    [VERDICT_SAME] = {"same", "The same"},
    [VERDICT_FASTER] = {"faster", "Faster"},
    [VERDICT_SLOWER] = {"slower", "Slower"},
    [VERDICT_NEVER_IDLE] = {"unknown",
                            "The firmware never idles, so shares cannot tell faster from slower."},
    [VERDICT_LOAD_UNKNOWN] = {"unknown",
                              "The CPU load is unknown, so shares cannot tell faster from slower."},
};

static bool has_verdict(const Diff *diff)
{
    return diff->verdict != VERDICT_NEVER_IDLE && diff->verdict != VERDICT_LOAD_UNKNOWN;
}

static void append_per_unit(GString *text, const DiffTotal *total)
{
    g_string_append_printf(text, " %+.2f%% ±%.2f (%s → %s)", total->percent,
                           rounded_error(total->percent_noise), duration(total->change.old).text,
                           duration(total->change.new).text);
}

static void render_verdict(GString *out, const Diff *diff, const TextStyle *style)
{
    g_autoptr(GString) text = g_string_new(verdicts[diff->verdict].word);
    const Change *work = &diff->work.change;
    if (diff->unit) {
        g_string_append_printf(text, ": busy time per %s", diff->unit);
        append_per_unit(text, &diff->work);
    } else if (has_verdict(diff)) {
        g_string_append_printf(text, ": CPU load%s %+.2f ±%.2f points (%.2f%% → %.2f%%)",
                               diff->selected ? " of the selection" : "", change_size(work),
                               rounded_error(work->noise), work->old, work->new);
        if (diff->verdict != VERDICT_SAME && work->old > 0)
            g_string_append_printf(text, ", %+.1f%% busy time", diff->work.percent);
    }
    if (diff->passes_sleep)
        append_per_unit(g_string_append(text, "; with sleep"), &diff->pass);
    append_line(out, style, INK_BOLD, "%s", text->str);
    if (has_verdict(diff))
        return;
    if (diff->counter)
        append_line(out, style, INK_PLAIN, "If %s counts its work, compare --per %s.",
                    diff->counter, diff->counter);
    else
        append_line(out, style, INK_PLAIN, UNIT_ADVICE);
}

static void render_side(GString *out, const char *label, const DiffSide *side,
                        const TextStyle *style)
{
    const Summary *summary = &side->summary;
    g_autoptr(GString) text = g_string_new(NULL);
    if (summary->knows_load)
        g_string_printf(text, "CPU load %.2f%%, ", summary->load.percent);
    g_string_append_printf(text, "%s samples in %.3f s", grouped(summary->samples).text,
                           summary->seconds);
    if (side->unit.name)
        g_string_append_printf(text, ", %s × %s", grouped(side->unit.work->total.units).text,
                               side->unit.name);
    append_line(out, style, INK_PLAIN, "%s: %s", label, text->str);
}

static void add_figure(Table *table, const Diff *diff, double figure)
{
    if (diff->unit)
        table_text(table, INK_PLAIN, duration(figure).text);
    else
        table_cell(table, INK_PLAIN, "%.2f%%", figure);
}

static void add_row(Table *table, const Diff *diff, const DiffRow *row)
{
    bool significant = change_significant(&row->change), grew = change_size(&row->change) > 0;
    Ink ink = !significant ? INK_DIM : !row->is_work ? INK_CYAN : grew ? INK_RED : INK_GREEN;
    add_figure(table, diff, row->change.old);
    add_figure(table, diff, row->change.new);
    table_cell(table, ink, "%+.2f%s", diff_points(diff, change_size(&row->change)),
               diff->unit ? "%" : "");
    table_error(table, diff_points(diff, row->change.noise));
    table_text(table, ink, !significant ? "" : grew ? "grew" : "shrank");
    table_name(table, INK_PLAIN, "", row->name, "");
    table_text(table, INK_DIM, row->file ? file_basename(row->file) : "");
}

void render_diff_text(GString *out, const Diff *diff, const TextStyle *style)
{
    unsigned functions = 0, changed = 0;
    for (unsigned i = 0; i < diff->rows->len; i++) {
        const DiffRow *row = diff_row(diff, i);
        functions += row->is_work;
        changed += row->is_work && change_significant(&row->change);
    }
    render_verdict(out, diff, style);
    append_line(out, style, INK_PLAIN, "%s of %s functions changed beyond the noise",
                grouped(changed).text, grouped(functions).text);
    render_side(out, "old", &diff->sides[OLD], style);
    render_side(out, "new", &diff->sides[NEW], style);
    g_string_append_c(out, '\n');

    g_autoptr(Table) table = table_new(style);
    table_column(table, "Old", ALIGN_RIGHT);
    table_column(table, "New", ALIGN_RIGHT);
    table_column(table, diff->unit ? "Of total" : "Change", ALIGN_RIGHT);
    table_column(table, "Noise", ALIGN_RIGHT);
    table_column(table, "", ALIGN_LEFT);
    table_column(table, "Function", ALIGN_LEFT);
    table_column(table, "Source", ALIGN_LEFT);
    unsigned shown = rows_to_show(diff->rows->len, style->top);
    for (unsigned i = 0; i < shown; i++)
        add_row(table, diff, diff_row(diff, i));
    table_render(table, out);
    if (shown < diff->rows->len)
        append_line(out, style, INK_DIM, "and %s more", grouped(diff->rows->len - shown).text);
}

static json_t *json_row(const Diff *diff, const DiffRow *row)
{
    const Change *change = &row->change;
    json_t *object =
        json_pack("{so so so so so so sb sb}", "name", json_text(row->name), "file",
                  json_text(row->file), "old", json_measure(diff_points(diff, change->old)), "new",
                  json_measure(diff_points(diff, change->new)), "change",
                  json_measure(diff_points(diff, change_size(change))), "noise",
                  json_measure(diff_points(diff, change->noise)), "significant",
                  change_significant(change), "asleep", row->asleep);
    if (diff->unit)
        json_object_set_new(object, "per",
                            json_pack("{so so}", "old", json_measure(change->old), "new",
                                      json_measure(change->new)));
    return object;
}

static json_t *json_total(const DiffTotal *total, bool known)
{
    if (!known)
        return json_null();
    return json_pack("{so so so so}", "old", json_measure(total->change.old), "new",
                     json_measure(total->change.new), "percent", json_measure(total->percent),
                     "noise", json_measure(total->percent_noise));
}

json_t *render_diff_json(const Diff *diff, unsigned top)
{
    json_t *rows = json_array();
    for (unsigned i = 0; i < rows_to_show(diff->rows->len, top); i++)
        json_array_append_new(rows, json_row(diff, diff_row(diff, i)));
    return json_pack("{ss so so so so so so}", "verdict", verdicts[diff->verdict].key, "per",
                     json_text(diff->unit), "total", json_total(&diff->work, has_verdict(diff)),
                     "length", json_total(&diff->pass, diff->passes_sleep), "old",
                     json_summary(&diff->sides[OLD].summary), "new",
                     json_summary(&diff->sides[NEW].summary), "rows", rows);
}
