/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One page that works offline: the files in page/, with the profile in them as JSON. */
#include "format/encoders.h"

#include "format/call_tree.h"
#include "format/excerpts.h"

#include <math.h>

#define DATA_MARK "@DATA@"
#define MAX_ROWS 5000 /* of each view */
#define DIGITS 9

static const unsigned char page[] = {
#include "format/page.inc"
    '\0',
};

/* NULL for a figure that is not known, which leaves its key out. */
static json_t *figure(bool known, double value)
{
    return known && isfinite(value) ? json_real(value) : NULL;
}

static json_t *summary_json(const Summary *summary)
{
    bool sleep_known = summary->sleep != SLEEP_NOT_MEASURED;
    return json_pack("{so? so? sf sf sI sI sI so? so? sI sf sf si}", "load",
                     figure(sleep_known, summary->busy.percent), "asleep",
                     figure(sleep_known, summary->asleep.percent), "seconds", summary->seconds,
                     "elapsed", summary->elapsed, "samples", (json_int_t)summary->samples,
                     "invalid", (json_int_t)summary->invalid.samples, "lost",
                     (json_int_t)summary->lost, "rate", figure(true, summary->rate), "method",
                     json_printable(summary->method), "halts", (json_int_t)summary->halts,
                     "stopped", summary->stopped, "stoppedPercent", summary->stopped_percent,
                     "cores", summary->cores);
}

static json_t *row_json(const Report *report, const ReportRow *row)
{
    return json_pack("{so so* si sI sf sf so* so*}", "name", json_printable(row->place.name),
                     "function", json_printable(row->place.function), "line", row->place.line,
                     "samples", (json_int_t)row->self.samples, "seconds", row->self.seconds,
                     "percent", row->self.percent, "error", figure(true, row->self.error), "total",
                     figure(report->has_totals, row->total.percent));
}

static json_t *view_json(const char *name, const Report *report)
{
    json_t *rows = json_array();
    for (unsigned i = 0; i < MIN(report->rows->len, MAX_ROWS); i++)
        json_array_append_new(rows, row_json(report, report_row(report, i)));
    return json_pack("{ss si so}", "name", name, "count", report->rows->len, "rows", rows);
}

/* Adds every other view that the profile and its symbols allow, and that has something to rank. */
static void add_views(json_t *data, const Profile *profile, Symbols *symbols)
{
    g_auto(GStrv) names = view_names();
    for (char **name = names; *name; name++) {
        if (g_str_equal(*name, DEFAULT_VIEW))
            continue;
        g_autoptr(Report) report = report_new(profile, symbols, *name, NULL);
        if (report && report->rows->len > 1)
            json_array_append_new(json_object_get(data, "views"), view_json(*name, report));
        if (report && g_str_equal(*name, "line"))
            json_object_set_new(data, "excerpts", excerpts_json(report));
    }
}

/* Each node is [parent or -1, name, own seconds]. */
static json_t *flame_json(const Profile *profile, Symbols *symbols)
{
    g_autoptr(Namer) namer = namer_new(profile, symbols);
    g_autoptr(GPtrArray) tree = call_tree_new(namer);

    json_t *names = json_array(), *nodes = json_array();
    for (unsigned i = 0; i < namer->routines->len; i++) {
        const Routine *routine = g_ptr_array_index(namer->routines, i);
        json_array_append_new(names, json_printable(routine->name));
    }
    for (unsigned i = 0; i < tree->len; i++) {
        const CallNode *node = g_ptr_array_index(tree, i);
        int parent = node->parent ? (int)node->parent->index : -1;
        json_array_append_new(
            nodes, json_pack("[i i f]", parent, node->routine->index, to_seconds(node->time)));
    }
    return json_pack("{so so}", "names", names, "nodes", nodes);
}

/* Without a '<', no name can end the script element that holds the data. */
static void append_script_data(GString *out, const json_t *data)
{
    g_autofree char *text = json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(DIGITS));
    for (const char *next = text; *next; next++) {
        if (*next == '<')
            g_string_append(out, "\\u003c");
        else
            g_string_append_c(out, *next);
    }
}

GBytes *html_encode(const Profile *profile, const SaveOptions *options, GError **error)
{
    Symbols *symbols = options->symbols;
    g_autoptr(Report) report = report_new(profile, symbols, DEFAULT_VIEW, error);
    if (!report)
        return NULL;

    const char *elf = first_elf(symbols);
    g_autofree char *title = g_path_get_basename(elf ? elf : profile_core(profile, 0)->name);
    json_auto_t *data =
        json_pack("{so so s[o] s[] so}", "title", json_printable(title), "summary",
                  summary_json(&report->summary), "views", view_json(DEFAULT_VIEW, report),
                  "excerpts", "flame", flame_json(profile, symbols));
    add_views(data, profile, symbols);

    const char *text = (const char *)page, *mark = strstr(text, DATA_MARK);
    GString *out = g_string_new_len(text, mark - text);
    append_script_data(out, data);
    g_string_append(out, mark + strlen(DATA_MARK));
    return g_string_free_to_bytes(out);
}
