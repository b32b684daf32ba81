/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/calls.h"

#include "report/table.h"
#include "symbol/sorted.h"

#include <math.h>

bool is_profiling_hook(const char *function)
{
    static const char *const hooks[] = {
        "__gnu_mcount_nc",         "mcount", "_mcount", "__cyg_profile_func_enter",
        "__cyg_profile_func_exit", NULL,
    };
    /* Large reports ask this of every address. */
    if (*function == 'o')
        return g_str_has_prefix(function, "ocdprof_");
    return (*function == '_' || *function == 'm') && g_strv_contains(hooks, function);
}

void render_call_gaps(GString *out, const CallGaps *gaps, const TextStyle *style)
{
    g_auto(GStrv) lines = describe_call_gaps(gaps);
    for (char **line = lines; *line; line++)
        append_line(out, style, INK_YELLOW, "%s", *line);
}

static double mean_call(const ProfileTiming *timing)
{
    return timing->outermost ? (double)timing->total / timing->outermost : NAN;
}

static int longer_first(const void *left, const void *right)
{
    const ReportRow *a = *(const ReportRow *const *)left, *b = *(const ReportRow *const *)right;
    return COMPARE(b->timing->total, a->timing->total);
}

static void add_count(Table *table, uint64_t count)
{
    table_text(table, INK_PLAIN, grouped(count).text);
}

static void add_row(Table *table, const ReportRow *row)
{
    const ProfileTiming *timing = row->timing;
    add_count(table, timing->calls);
    add_count(table, timing->self);
    if (timing->outermost > 0) {
        add_count(table, timing->total);
        add_count(table, timing->shortest);
        add_count(table, llround(mean_call(timing)));
        add_count(table, timing->longest);
    } else {
        table_skip(table, 4);
    }
    table_text(table, INK_PLAIN, row->place.name);
}

void render_timing(GString *out, const Report *report, const TextStyle *style)
{
    g_autoptr(GPtrArray) timed = g_ptr_array_new();
    for (unsigned i = 0; i < report->rows->len; i++)
        if (report_row(report, i)->timing)
            g_ptr_array_add(timed, (void *)report_row(report, i));
    if (timed->len == 0)
        return;
    g_ptr_array_sort(timed, longer_first);

    g_string_append_c(out, '\n');
    append_line(out, style, INK_PLAIN,
                "Timed calls, in cycles of the firmware's clock, without the hooks' cost");
    static const char *const headings[] = {"Calls", "Self", "Total", "Shortest", "Mean", "Longest"};
    g_autoptr(Table) table = table_new(style);
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        table_column(table, headings[i], ALIGN_RIGHT);
    table_column(table, "Function", ALIGN_LEFT);

    unsigned shown = rows_to_show(timed->len, style->top);
    for (unsigned i = 0; i < shown; i++)
        add_row(table, timed->pdata[i]);
    table_render(table, out);
    if (shown < timed->len)
        append_line(out, style, INK_DIM, "and %s more", grouped(timed->len - shown).text);
}

json_t *json_timing(const ProfileTiming *timing)
{
    bool returned = timing->outermost > 0;
    return json_pack("{sI sI sI so so so}", "calls", (json_int_t)timing->calls, "self",
                     (json_int_t)timing->self, "total", (json_int_t)timing->total, "shortest",
                     returned ? json_integer(timing->shortest) : json_null(), "mean",
                     json_measure(mean_call(timing)), "longest",
                     returned ? json_integer(timing->longest) : json_null());
}

json_t *json_call_gaps(const CallGaps *gaps)
{
    return json_pack("{sI sI sI sI}", "uncounted", (json_int_t)gaps->uncounted, "untimed",
                     (json_int_t)gaps->untimed, "too_deep", (json_int_t)gaps->too_deep, "abandoned",
                     (json_int_t)gaps->abandoned);
}
