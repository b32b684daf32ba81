/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/report.h"

#include "report/call_graph.h"
#include "report/summary.h"
#include "report/view.h"
#include "symbol/sorted.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A row while it is being added up. */
typedef struct {
    Place place; /* first, as it is the key */
    uint64_t asleep_samples;
    Nanoseconds asleep_time;
    bool other_hosts;
    unsigned depth; /* the fewest callers that it was seen with */
    unsigned row;   /* its index, once they are ranked */
    double cycles;
    uint64_t calls;
    ProfileTiming *timing;
    Nanoseconds hottest;         /* the time of the entry that `place` describes */
    const ProfileEntry *counted; /* the last in `total`, so that recursion counts once */
    Tally self;
    Tally total[]; /* one if the report has totals */
} Sum;

typedef struct {
    const Report *report;
    const Query *query;
    Whole whole;
    Whole with_stacks;    /* what totals are of */
    GPtrArray *all;       /* Sum, in the order of memory, which is the quick one to visit */
    GHashTable *by_place; /* the same as a set */
    Sum *recent;          /* neighbouring addresses mostly share their row */
    CallGraph *calls;     /* if the view has them */
} Sums;

static unsigned hash_place(const void *data)
{
    const Place *place = data;
    /* Statics of many files may be namesakes. Paths are long, and differ at their ends. */
    const char *slash = place->file ? strrchr(place->file, '/') : NULL;
    const char *file = slash ? slash : place->file;
    return g_str_hash(place->name) ^ (file ? g_str_hash(file) * 31 : 0);
}

static gboolean same_place(const void *left, const void *right)
{
    const Place *a = left, *b = right;
    return a->address == b->address && g_str_equal(a->name, b->name) &&
           g_strcmp0(a->file, b->file) == 0;
}

static Sum *sum_for(Sums *sums, const Place *place)
{
    Sum *sum = sums->recent;
    if (!sum || sum->place.name != place->name || !same_place(&sum->place, place))
        sum = g_hash_table_lookup(sums->by_place, place);
    if (!sum) {
        sum = g_malloc0(sizeof(Sum) + sums->report->has_totals * sizeof(Tally));
        sum->place = *place;
        g_hash_table_add(sums->by_place, sum);
        g_ptr_array_add(sums->all, sum);
    }
    return sums->recent = sum;
}

const char *name_without_address(SampleKind kind)
{
    static const char *const names[] = {
        [SAMPLE_BUSY] = ROW_NO_ADDRESS,
        [SAMPLE_ASLEEP] = ROW_ASLEEP,
        [SAMPLE_INVALID] = ROW_INVALID,
        [SAMPLE_UNSAMPLED] = ROW_UNSAMPLED,
    };
    return names[kind];
}

/* Leaves the sample's own place first in lookup->places, and then those of its callers. */
static void locate(const Report *report, Lookup *lookup, const SampleKey *key)
{
    g_array_set_size(lookup->places, 0);
    Place place = {0};
    if (report->view->locate_sample)
        place.name = report->view->locate_sample(lookup, key);
    else if (key->kind == SAMPLE_INVALID || key->depth == 0)
        place.name = name_without_address(key->kind);

    if (place.name) {
        g_array_append_val(lookup->places, place);
        return;
    }
    for (unsigned i = 0; i < (report->has_totals ? key->depth : 1); i++)
        report->view->locate_address(lookup, key->stack[i]);
    if (key->cut && report->view->has_calls)
        g_array_append_vals(lookup->places, &(Place){.name = ROW_UNKNOWN_CALLERS}, 1);
}

static void add_self(Sums *sums, const Lookup *lookup, const ProfileEntry *entry)
{
    const Place *place = &g_array_index(lookup->places, Place, 0);
    Sum *sum = sum_for(sums, place);
    tally_add(&sum->self, entry, &sums->whole);
    if (sums->report->summary.asleep.samples > 0 &&
        entry_asleep(lookup->profile, lookup->symbols, entry)) {
        sum->asleep_samples += entry->samples;
        sum->asleep_time += entry->time;
    }
    sum->cycles += profile_entry_cycles(profile_core(lookup->profile, entry->key.core), entry);

    sum->other_hosts |=
        sum->hottest > 0 && g_strcmp0(place->inlined_in, sum->place.inlined_in) != 0;
    if (entry->time > sum->hottest) {
        sum->hottest = entry->time;
        sum->place = *place;
    }
}

static void add_entry(Sums *sums, Lookup *lookup, const ProfileEntry *entry)
{
    locate(sums->report, lookup, &entry->key);
    add_self(sums, lookup, entry);
    const Sum *callee = NULL;
    for (unsigned i = 0;
         sums->report->has_totals && !entry->key.stackless && i < lookup->places->len; i++) {
        Sum *sum = sum_for(sums, &g_array_index(lookup->places, Place, i));
        sum->depth = MIN(sum->counted ? sum->depth : UINT_MAX, lookup->places->len - 1 - i);
        if (sum->counted != entry)
            tally_add(sum->total, entry, &sums->with_stacks);
        sum->counted = entry;
        if (callee && sums->calls)
            call_graph_add(sums->calls, &sum->row, &callee->row, entry);
        callee = sum;
    }
}

/* A function's first address may be inlined code, whose host is the last of its places. */
static Sum *sum_for_function(Sums *sums, Lookup *lookup, uint64_t address)
{
    g_array_set_size(lookup->places, 0);
    sums->report->view->locate_address(lookup, address);
    return sum_for(sums, &g_array_index(lookup->places, Place, lookup->places->len - 1));
}

/* A function that was called gets its row even without a sample. */
static void add_calls(Sums *sums, Lookup *lookup)
{
    const Profile *profile = lookup->profile;
    for (unsigned i = 0; i < profile->arcs->len; i++) {
        const ProfileArc *arc = &g_array_index(profile->arcs, ProfileArc, i);
        if (arc->count > 0)
            sum_for_function(sums, lookup, arc->to)->calls += arc->count;
    }
    for (unsigned i = 0; i < profile->timings->len; i++) {
        const ProfileTiming *timing = &g_array_index(profile->timings, ProfileTiming, i);
        Sum *sum = sum_for_function(sums, lookup, timing->function);
        if (!sum->timing)
            g_ptr_array_add(sums->report->timings, sum->timing = g_new0(ProfileTiming, 1));
        timing_add(sum->timing, timing);
    }
}

/* What the order goes by, side by side: sorting the Sums themselves would miss the cache. */
typedef struct {
    Nanoseconds self, total;
    uint64_t samples;
    const char *name;
    Sum *sum;
    bool in_focus;
} Rank;

static int compare_ranks(const void *left, const void *right)
{
    const Rank *a = left, *b = right;
    if (a->self != b->self)
        return COMPARE(b->self, a->self);
    if (a->samples != b->samples)
        return COMPARE(b->samples, a->samples);
    if (a->total != b->total)
        return COMPARE(b->total, a->total);
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : g_strcmp0(a->sum->place.file, b->sum->place.file);
}

/* The functions that were asked for come first. Among equals a caller comes before its callee. */
static int compare_totals(const void *left, const void *right)
{
    const Rank *a = left, *b = right;
    if (a->in_focus != b->in_focus)
        return b->in_focus - a->in_focus;
    if (a->total != b->total)
        return COMPARE(b->total, a->total);
    return COMPARE(a->sum->depth, b->sum->depth) ?: compare_ranks(a, b);
}

static void rank(Report *report, const Sums *sums)
{
    unsigned count = sums->all->len;
    g_autoptr(GArray) ranks = g_array_sized_new(FALSE, FALSE, sizeof(Rank), count);
    for (unsigned i = 0; i < count; i++) {
        Sum *sum = g_ptr_array_index(sums->all, i);
        Rank next = {sum->self.time,
                     report->has_totals ? sum->total->time : 0,
                     sum->self.samples,
                     sum->place.name,
                     sum,
                     sums->calls && query_names_function(sums->query, sum->place.name)};
        report->focus += next.in_focus;
        g_array_append_val(ranks, next);
    }
    g_array_sort(ranks, sums->calls ? compare_totals : compare_ranks);

    g_array_set_size(report->rows, count);
    for (unsigned i = 0; i < count; i++) {
        Sum *sum = g_array_index(ranks, Rank, i).sum;
        sum->row = i;
        Share self = share_of(&sum->self, &sums->whole);
        Share total = report->has_totals ? share_of(sum->total, &sums->with_stacks) : self;
        if (report->summary.stackless > 0)
            total.seconds = total.percent / 100 * report->summary.seconds;
        uint64_t calls = sum->calls || !sum->timing ? sum->calls : sum->timing->calls;
        g_array_index(report->rows, ReportRow, i) = (ReportRow){
            .place = sum->place,
            .self = self,
            .total = total,
            .asleep = {sum->asleep_samples, to_seconds(sum->asleep_time)},
            .calls = scale_calls(calls, report->summary.call_coverage),
            .timing = sum->timing,
            .other_hosts = sum->other_hosts,
            .cycles = report->summary.cycles == NOT_MEASURED ? NAN : sum->cycles,
        };
    }
}

static void lookup_clear(Lookup *lookup)
{
    g_clear_pointer(&lookup->blocks, g_hash_table_unref);
    disassembly_free(lookup->disassembly);
    g_array_unref(lookup->places);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lookup, lookup_clear)

static bool fill(Report *report, const Profile *profile, Symbols *symbols, const Query *query,
                 GError **error)
{
    g_auto(Lookup) lookup = {
        .profile = profile,
        .symbols = symbols,
        .strings = report->strings,
        .places = g_array_new(FALSE, FALSE, sizeof(Place)),
    };
    if (report->view->prepare && !report->view->prepare(&lookup, error))
        return false;

    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_place = g_hash_table_new(hash_place, same_place);
    Sums sums = {.report = report,
                 .query = query,
                 .whole = whole_of(profile),
                 .all = all,
                 .by_place = by_place};
    report->summary = summary_of(profile, symbols, &sums.whole);
    report->has_totals = report->view->has_totals && report->summary.has_stacks;
    sums.with_stacks = report->summary.stackless > 0 ? whole_with_stacks(profile) : sums.whole;
    g_autoptr(CallGraph) calls = sums.calls =
        report->has_totals && report->view->has_calls ? call_graph_new(&sums.with_stacks) : NULL;

    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = g_ptr_array_index(profile->entries, i);
        if (!entry_empty(entry))
            add_entry(&sums, &lookup, entry);
    }
    if (report->view->shows_calls)
        add_calls(&sums, &lookup);
    rank(report, &sums);
    if (calls)
        call_graph_attach(calls, report);
    return true;
}

Report *report_new(const Profile *profile, Symbols *symbols, const char *view, GError **error)
{
    return report_query(profile, symbols, view, &(Query){0}, error);
}

Report *report_query(const Profile *profile, Symbols *symbols, const char *view, const Query *query,
                     GError **error)
{
    if (!view)
        view = symbols_have_names(symbols) ? DEFAULT_VIEW : "address";

    g_autoptr(Report) report = g_new0(Report, 1);
    report->rows = g_array_new(FALSE, FALSE, sizeof(ReportRow));
    report->strings = g_string_chunk_new(BUFSIZ);
    report->timings = g_ptr_array_new_with_free_func(g_free);
    report->view = view_find(view, error);
    if (!report->view)
        return NULL;
    if (query->filter_count > 0 &&
        !(profile = report->selected = profile_select(profile, symbols, query, error)))
        return NULL;
    if ((query->per && !profile_work_unit(profile, query->per, &report->unit, error)) ||
        !fill(report, profile, symbols, query, error))
        return NULL;
    return g_steal_pointer(&report);
}

bool check_view(const char *view, Symbols *symbols, GError **error)
{
    g_autoptr(Profile) nothing = profile_new();
    g_autoptr(Report) trial = report_new(nothing, symbols, view, error);
    return trial != NULL;
}

void report_free(Report *report)
{
    if (!report)
        return;
    g_array_unref(report->rows);
    g_string_chunk_free(report->strings);
    g_ptr_array_unref(report->timings);
    profile_free(report->selected);
    g_free(report);
}
