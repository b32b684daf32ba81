/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/calls.h"
#include "report/match.h"
#include "report/printable.h"
#include "report/render.h"
#include "report/view.h"
#include "report/work.h"

#include <inttypes.h>
#include <math.h>

#define SIGNIFICANT_DIGITS 12

static const char *const sleep_names[] = {
    [SLEEP_NOT_MEASURED] = "not measured",
    [SLEEP_INFERRED] = "inferred",
    [SLEEP_MEASURED] = "measured",
};

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *clean = printable(text);
    return json_string(clean);
}

json_t *json_measure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *json_count(uint64_t count, bool measured)
{
    return measured ? json_integer((json_int_t)count) : json_null();
}

/* As a string, since many readers round numbers past 2^53. */
static json_t *json_address(uint64_t address)
{
    return json_sprintf("0x%08" PRIx64, address);
}

static void set_share(json_t *object, const Share *share)
{
    json_object_set_new(object, "samples", json_count(share->samples, true));
    json_object_set_new(object, "seconds", json_measure(share->seconds));
    json_object_set_new(object, "percent", json_measure(share->percent));
    json_object_set_new(object, "error", json_measure(share->error));
    if (share_is_lopsided(share)) {
        json_object_set_new(object, "low", json_measure(share_low(share)));
        json_object_set_new(object, "high", json_measure(share_high(share)));
    }
}

static json_t *json_share(const Share *share, bool measured)
{
    if (!measured)
        return json_null();
    json_t *object = json_object();
    set_share(object, share);
    return object;
}

static void set_place(json_t *object, const Place *place)
{
    if (place->has_address)
        json_object_set_new(object, "address", json_address(place->address));
    if (place->end)
        json_object_set_new(object, "end", json_address(place->end));
    if (place->function)
        json_object_set_new(object, "function", json_text(place->function));
    if (place->inlined_in)
        json_object_set_new(object, "inlined_in", json_text(place->inlined_in));
    if (place->file)
        json_object_set_new(object, "file", json_text(place->file));
    if (place->line)
        json_object_set_new(object, "line", json_integer(place->line));
    if (place->last_line)
        json_object_set_new(object, "last_line", json_integer(place->last_line));
}

static json_t *json_neighbours(const GArray *neighbours)
{
    json_t *list = json_array();
    for (unsigned i = 0; neighbours && i < neighbours->len; i++) {
        const Neighbour *neighbour = &g_array_index(neighbours, Neighbour, i);
        json_t *object = json_pack("{so}", "name", json_text(neighbour->place->name));
        set_share(object, &neighbour->share);
        set_place(object, neighbour->place);
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *json_row(const Report *report, const ReportRow *row)
{
    json_t *object = json_pack("{so}", "name", json_text(row->place.name));
    set_share(object, &row->self);
    if (report->unit.name)
        json_object_set_new(object, "per", json_measure(row->self.seconds / report->unit.count));
    if (report->has_totals)
        json_object_set_new(object, "total", json_share(&row->total, true));
    if (!isnan(row->cycles))
        json_object_set_new(object, "cycles", json_integer(llround(row->cycles)));
    if (row->asleep.samples)
        json_object_set_new(object, "asleep", json_count(row->asleep.samples, true));
    if (row->calls)
        json_object_set_new(object, "calls", json_count(row->calls, true));
    if (row->timing)
        json_object_set_new(object, "timing", json_timing(row->timing));
    set_place(object, &row->place);
    if (report->view->has_calls) {
        json_object_set_new(object, "callers", json_neighbours(row->callers));
        json_object_set_new(object, "callees", json_neighbours(row->callees));
    }
    return object;
}

/* Only the causes that there are. */
static void set_gaps(json_t *object, const Summary *summary)
{
    json_auto_t *gaps = json_object();
    for (GapCause cause = 0; cause < GAP_CAUSE_COUNT; cause++)
        if (summary->gaps[cause] > 0)
            json_object_set_new(gaps, gap_names[cause], json_measure(summary->gaps[cause]));
    if (json_object_size(gaps) > 0)
        json_object_set(object, "gaps", gaps);
}

json_t *json_summary(const Summary *summary)
{
    bool sleep_known = summary->sleep != SLEEP_NOT_MEASURED;
    bool capture_known = summary->method != NULL;
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"method", json_text(summary->method)},
        {"seconds", json_measure(summary->seconds)},
        {"samples", json_count(summary->samples, true)},
        {"rate", json_measure(summary->rate)},
        {"elapsed", json_measure(capture_known ? summary->elapsed : NAN)},
        {"cycles", json_count(summary->cycles, summary->cycles != NOT_MEASURED)},
        {"sleep", json_string(sleep_names[summary->sleep])},
        {"load", json_share(&summary->load, summary->knows_load)},
        {"busy", json_count(summary->busy.samples, summary_tells_busy_from_idle(summary))},
        {"idle", json_count(summary->idle.samples, summary->idle.samples > 0)},
        {"asleep", json_count(summary->asleep.samples, sleep_known)},
        {"invalid", json_count(summary->invalid.samples, capture_known)},
        {"lost", json_count(summary->lost, capture_known)},
        {"cut", json_count(summary->cut, capture_known)},
        {"halts", json_count(summary->halts, capture_known)},
        {"stopped_percent", json_measure(capture_known ? summary->stopped_percent : NAN)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_object_set_new(object, fields[i].key, fields[i].value);
    if (summary->selection) {
        json_object_set_new(object, "selection", json_text(summary->selection));
        json_object_set_new(object, "excluded", json_measure(summary->excluded));
    }
    if (summary->stackless > 0)
        json_object_set_new(object, "stackless", json_measure(summary->stackless));
    if (summary->has_calls && summary->call_coverage < 1)
        json_object_set_new(object, "call_coverage", json_measure(summary->call_coverage));
    set_gaps(object, summary);
    set_work(object, summary);
    if (summary->has_calls)
        json_object_set_new(object, "call_gaps", json_call_gaps(&summary->call_gaps));
    return object;
}

json_t *render_json(const Report *report, unsigned top)
{
    json_t *rows = json_array();
    for (unsigned i = 0; i < rows_to_show(report->rows->len, top); i++)
        json_array_append_new(rows, json_row(report, report_row(report, i)));

    json_t *object = json_summary(&report->summary);
    json_object_set_new(object, "view", json_string(report->view->name));
    if (report->unit.name)
        json_object_set_new(object, "per", json_text(report->unit.name));
    json_object_set_new(object, "rows", rows);
    return object;
}

void add_warnings(json_t *object, const Profile *profile, const Symbols *symbols)
{
    g_auto(GStrv) sentences = symbol_warnings(profile, symbols);
    if (!*sentences)
        return;
    json_t *warnings = json_array();
    for (char **sentence = sentences; *sentence; sentence++)
        json_array_append_new(warnings, json_text(*sentence));
    json_object_set_new(object, "warnings", warnings);
}

static int append_piece(const char *piece, size_t size, void *out)
{
    g_string_append_len(out, piece, size);
    return 0;
}

void append_json(GString *out, const json_t *json)
{
    json_dump_callback(json, append_piece, out,
                       JSON_INDENT(2) | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    g_string_append_c(out, '\n');
}
