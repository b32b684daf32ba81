/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/calls.h"
#include "report/printable.h"
#include "report/render.h"
#include "report/short_name.h"
#include "report/table.h"
#include "report/view.h"
#include "report/work.h"

#include <math.h>

#define HOST_WIDTH 32 /* of the name after "inlined in", on a terminal */

#define SHORTEST_GAP_SHOWN 0.0005 /* seconds; less would print as 0.000 */

static void render_load(GString *out, const Summary *summary, const TextStyle *style)
{
    if (!summary->knows_load)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "CPU load %.2f%%", summary->load.percent);
    if (!isnan(summary->load.error))
        g_string_append_printf(text, share_is_lopsided(&summary->load) ? " (%s)" : " %s",
                               interval_of(&summary->load).text);
    if (summary->cores > 1)
        g_string_append_printf(text, ", mean of %u cores", summary->cores);
    if (summary->asleep.samples > 0 && summary->idle.samples > 0)
        g_string_append_printf(text, "; asleep %.2f%%", summary->asleep.percent);
    if (summary->idle.samples > 0)
        g_string_append_printf(text, "; in the idle task %.2f%%", summary->idle.percent);
    if (summary->sleep == SLEEP_INFERRED)
        g_string_append(text, " (sleep inferred from the code)");
    append_line(out, style, INK_BOLD, "%s", text->str);
}

static void render_capture(GString *out, const Summary *summary, const TextStyle *style)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s samples in %.3f s", grouped(summary->samples).text, summary->seconds);
    if (summary->cores > 1)
        g_string_append_printf(text, " on %u cores", summary->cores);
    if (summary->method)
        g_string_append_printf(text, " by %s", summary->method);
    g_string_append_printf(text, ", %s a second", grouped(llround(summary->rate)).text);
    if (summary->cycles != NOT_MEASURED)
        g_string_append_printf(text, ", %s cycles", grouped(summary->cycles).text);
    append_line(out, style, INK_PLAIN, "%s", text->str);
}

static double all_gaps(const Summary *summary)
{
    double seconds = 0;
    for (GapCause cause = 0; cause < GAP_CAUSE_COUNT; cause++)
        seconds += summary->gaps[cause];
    return seconds;
}

/* What the cores did for all of the elapsed time, if they did not simply run. */
static void render_gaps(GString *out, const Summary *summary, const TextStyle *style)
{
    static const char *const causes[GAP_CAUSE_COUNT] = {
        [GAP_HALTED] = "halted",
        [GAP_SEMIHOSTING] = "waiting for semihosting",
        [GAP_RESET] = "in reset",
        [GAP_LOCKUP] = "locked up",
        [GAP_LINK] = "out of contact",
        [GAP_HOST] = "missed by a stalled host or link",
        [GAP_OUTSIDE] = "outside the region",
    };
    if (all_gaps(summary) < SHORTEST_GAP_SHOWN)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Of %.3f s", summary->elapsed * summary->cores);
    if (summary->cores > 1)
        g_string_append_printf(text, " on %u cores", summary->cores);
    g_string_append_printf(text, ": %.3f profiled", summary->seconds + summary->excluded);
    if (summary->stopped > 0)
        g_string_append_printf(text, ", %.3f stopped for samples", summary->stopped);
    for (GapCause cause = 0; cause < GAP_CAUSE_COUNT; cause++)
        if (summary->gaps[cause] >= SHORTEST_GAP_SHOWN)
            g_string_append_printf(text, ", %.3f %s", summary->gaps[cause], causes[cause]);
    append_line(out, style, INK_PLAIN, "%s", text->str);
}

static void render_account(GString *out, const Summary *summary, const TextStyle *style)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s %s", grouped(summary->busy.samples).text,
                    summary_tells_busy_from_idle(summary) || summary->asleep.samples > 0 ? "busy"
                                                                                         : "valid");
    if (summary->idle.samples > 0)
        g_string_append_printf(text, ", %s idle", grouped(summary->idle.samples).text);
    if (summary->sleep == SLEEP_NOT_MEASURED && summary->asleep.samples == 0)
        g_string_append(text, " (sleep not measured)");
    else
        g_string_append_printf(text, ", %s asleep", grouped(summary->asleep.samples).text);

    /* A file that does not say how it was captured does not know the rest either. */
    if (summary->method) {
        g_string_append_printf(text, ", %s invalid, %s lost",
                               grouped(summary->invalid.samples).text, grouped(summary->lost).text);
        if (summary->halts > 0)
            g_string_append_printf(text, "; stopped %.2f%% (estimated)", summary->stopped_percent);
        else if (all_gaps(summary) == summary->gaps[GAP_HOST])
            g_string_append(text, "; core never stopped");
    }
    append_line(out, style, INK_DIM, "%s", text->str);
}

void render_selection(GString *out, const Summary *summary, const TextStyle *style)
{
    double all = summary->seconds + summary->excluded;
    if (summary->excluded > 0)
        append_line(out, style, INK_BOLD, "Only %s: %.2f%% of %.3f s%s", summary->selection,
                    100 * summary->seconds / all, all,
                    !summary->has_stacks && strstr(summary->selection, "function=")
                        ? " (without callees, which need --stacks)"
                        : "");
    else if (summary->selection)
        append_line(out, style, INK_BOLD, "Only %s", summary->selection);
}

static void render_coverage(GString *out, const Summary *summary, const TextStyle *style)
{
    if (summary->has_calls && summary->call_coverage < 1)
        append_line(out, style, INK_DIM,
                    "Calls were counted in %.1f%% of the time, and are scaled to all of it",
                    100 * summary->call_coverage);
    if (summary->stackless > 0)
        append_line(out, style, INK_DIM, "Totals are of the %.1f%% of the time that has stacks",
                    100 * (1 - summary->stackless / summary->seconds));
}

void render_summary(GString *out, const Summary *summary, const TextStyle *style)
{
    render_selection(out, summary, style);
    render_load(out, summary, style);
    render_capture(out, summary, style);
    render_account(out, summary, style);
    render_notes(out, summary, style);
}

void render_notes(GString *out, const Summary *summary, const TextStyle *style)
{
    render_gaps(out, summary, style);
    render_work(out, summary, style);
    render_call_gaps(out, &summary->call_gaps, style);
    render_coverage(out, summary, style);
    if (summary->cut > 0)
        append_line(out, style, INK_DIM,
                    "%s stacks are cut (%.2f%%), and missing from their outer callers' totals",
                    grouped(summary->cut).text,
                    100.0 * (double)summary->cut / (double)summary->samples);
}

static void add_columns(Table *table, const Report *report, const char *per_heading)
{
    table_column(table, report->has_totals ? "Self" : "Share", ALIGN_RIGHT);
    table_column(table, "Error", ALIGN_RIGHT);
    table_column(table, "Total", ALIGN_RIGHT);
    table_column(table, "Error", ALIGN_RIGHT);
    table_column(table, "Seconds", ALIGN_RIGHT);
    table_column(table, per_heading, ALIGN_RIGHT);
    table_column(table, "Cycles", ALIGN_RIGHT);
    table_column(table, "Calls", ALIGN_RIGHT);
    table_column(table, "", ALIGN_LEFT);
    table_column(table, report->view->heading, ALIGN_LEFT);
    table_column(table, "Function", ALIGN_LEFT);
    table_column(table, "Source", ALIGN_LEFT);
}

static void add_share(Table *table, const Share *share)
{
    table_cell(table, INK_PLAIN, "%.2f%%", share->percent);
    table_share_error(table, share);
}

/* Says what the row's name does not. */
static void describe_source(GString *text, const ReportRow *row, const TextStyle *style)
{
    const Place *place = &row->place;
    bool named_by_line = place->line && !place->has_address;
    if (place->file && !named_by_line) {
        const char *name = file_basename(place->file);
        g_string_append(text, g_str_equal(name, place->name) ? place->file : name);
        if (place->line)
            g_string_append_printf(text, ":%u", place->line);
        if (place->last_line > place->line)
            g_string_append_printf(text, "-%u", place->last_line);
    }
    if (!place->inlined_in)
        return;
    g_autofree char *host = style->columns ? short_name(place->inlined_in, HOST_WIDTH) : NULL;
    g_string_append_printf(text, "%sinlined in %s%s", text->len ? ", " : "",
                           host ?: place->inlined_in, row->other_hosts ? " and others" : "");
}

static void add_name(Table *table, const ReportRow *row)
{
    const char *name = row->place.name;
    double asleep =
        row->asleep.seconds > 0 ? round(100 * row->asleep.seconds / row->self.seconds) : 0;
    char note[sizeof " (100% asleep)"] = " (asleep)";
    if (asleep < 100)
        g_snprintf(note, sizeof note, " (%.0f%% asleep)", asleep);
    table_name(table, INK_PLAIN, "", name,
               asleep == 0 || g_str_equal(name, ROW_ASLEEP) ? "" : note);
}

static void add_row(Table *table, const Report *report, const ReportRow *row,
                    const TextStyle *style)
{
    add_share(table, &row->self);
    if (report->has_totals)
        add_share(table, &row->total);
    else
        table_skip(table, 2);
    table_cell(table, INK_PLAIN, "%.4f", row->self.seconds);
    table_text(table, INK_PLAIN,
               report->unit.name ? duration(row->self.seconds / report->unit.count).text : "");
    if (report->view->shows_cycles && !isnan(row->cycles))
        table_text(table, INK_PLAIN, grouped(llround(row->cycles)).text);
    else
        table_skip(table, 1);
    table_text(table, INK_PLAIN, row->calls ? grouped(row->calls).text : "");
    table_bar(table, row_mostly_asleep(row) ? INK_CYAN : heat_ink(row->self.percent),
              row->self.percent / report_row(report, 0)->self.percent);

    add_name(table, row);
    table_name(table, INK_PLAIN, "", row->place.function ?: "", "");
    g_autoptr(GString) source = g_string_new(NULL);
    describe_source(source, row, style);
    table_text(table, INK_DIM, source->str);
}

static void add_neighbours(Table *table, const GArray *neighbours, const char *relation)
{
    for (unsigned i = 0; neighbours && i < neighbours->len; i++) {
        const Neighbour *neighbour = &g_array_index(neighbours, Neighbour, i);
        add_share(table, &neighbour->share);
        table_skip(table, 2);
        table_name(table, INK_PLAIN, relation, neighbour->place->name, "");
        table_skip(table, 1);
    }
}

/* A paragraph for each function. */
static void render_graph(GString *out, const Report *report, const TextStyle *style)
{
    enum {
        COLUMNS = 6
    };
    g_autoptr(Table) table = table_new(style);
    table_column(table, "Total", ALIGN_RIGHT);
    table_column(table, "Error", ALIGN_RIGHT);
    table_column(table, "Self", ALIGN_RIGHT);
    table_column(table, "Error", ALIGN_RIGHT);
    table_column(table, report->view->heading, ALIGN_LEFT);
    table_column(table, "Source", ALIGN_LEFT);
    unsigned shown = rows_to_show(report->rows->len, style->top);
    for (unsigned i = 0; i < shown; i++) {
        const ReportRow *row = report_row(report, i);
        g_autoptr(GString) source = g_string_new(NULL);
        describe_source(source, row, style);
        table_skip(table, i > 0 ? COLUMNS : 0);
        add_share(table, &row->total);
        add_share(table, &row->self);
        table_name(table, INK_BOLD, "", row->place.name, "");
        table_text(table, INK_DIM, source->str);
        add_neighbours(table, row->callers, "    from ");
        add_neighbours(table, row->callees, "    into ");
    }
    table_render(table, out);
    if (shown < report->rows->len)
        append_line(out, style, INK_DIM, "and %s more", grouped(report->rows->len - shown).text);
}

void render_rows(GString *out, const Report *report, const TextStyle *style)
{
    g_string_append_c(out, '\n');
    if (report->view->has_calls && report->has_totals) {
        render_graph(out, report, style);
        return;
    }
    if (report->view->has_calls)
        append_line(out, style, INK_DIM, "Callers and callees need a capture with -stacks on.");

    g_autoptr(Table) table = table_new(style);
    g_autofree char *unit = printable(report->unit.name ?: "");
    g_autofree char *per_heading = g_strconcat("Per ", unit, NULL);
    add_columns(table, report, per_heading);
    unsigned shown = rows_to_show(report->rows->len, style->top);
    for (unsigned i = 0; i < shown; i++)
        add_row(table, report, report_row(report, i), style);
    table_render(table, out);

    double rest = 0;
    for (unsigned i = shown; i < report->rows->len; i++)
        rest += report_row(report, i)->self.percent;
    if (shown < report->rows->len)
        append_line(out, style, INK_DIM, "%5.2f%% in %s more", rest,
                    grouped(report->rows->len - shown).text);
}

void render_text(GString *out, const Report *report, const TextStyle *style)
{
    render_summary(out, &report->summary, style);
    render_rows(out, report, style);
    render_timing(out, report, style);
}
