/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/report.h"

#include "report/summary.h"
#include "report/view.h"
#include "symbol/sorted.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A row while it is being added up. */
typedef struct {
    Place place; /* first, as it is the key */
    Tally self, total;
    uint64_t asleep;
    bool other_hosts;
    double cycles;
    uint64_t hottest;            /* samples of the entry that `place` describes */
    const ProfileEntry *counted; /* the last in `total`, so that recursion counts once */
} Sum;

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

static Sum *sum_for(GHashTable *sums, const Place *place)
{
    Sum *sum = g_hash_table_lookup(sums, place);
    if (!sum) {
        sum = g_new0(Sum, 1);
        sum->place = *place;
        g_hash_table_add(sums, sum);
    }
    return sum;
}

const char *name_without_address(SampleKind kind)
{
    static const char *const names[] = {
        [SAMPLE_BUSY] = ROW_NO_ADDRESS,
        [SAMPLE_ASLEEP] = ROW_ASLEEP,
        [SAMPLE_INVALID] = ROW_INVALID,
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
}

static void add_self(Sum *sum, const Report *report, const Lookup *lookup,
                     const ProfileEntry *entry)
{
    tally_add(&sum->self, entry);
    if (report->summary.asleep.samples > 0 && entry_asleep(lookup->profile, lookup->symbols, entry))
        sum->asleep += entry->samples;
    const ProfileCore *core = profile_core(lookup->profile, entry->key.core);
    if (core->time > 0)
        sum->cycles += (double)core->cycles * entry->time / core->time;

    const Place *place = &g_array_index(lookup->places, Place, 0);
    sum->other_hosts |=
        sum->hottest > 0 && g_strcmp0(place->inlined_in, sum->place.inlined_in) != 0;
    if (entry->samples > sum->hottest) {
        sum->hottest = entry->samples;
        sum->place = *place;
    }
}

static void add_entry(const Report *report, Lookup *lookup, GHashTable *sums,
                      const ProfileEntry *entry)
{
    locate(report, lookup, &entry->key);
    add_self(sum_for(sums, &g_array_index(lookup->places, Place, 0)), report, lookup, entry);
    for (unsigned i = 0; report->has_totals && i < lookup->places->len; i++) {
        Sum *sum = sum_for(sums, &g_array_index(lookup->places, Place, i));
        if (sum->counted != entry)
            tally_add(&sum->total, entry);
        sum->counted = entry;
    }
}

static int compare_sums(const void *left, const void *right)
{
    const Sum *a = *(Sum *const *)left, *b = *(Sum *const *)right;
    if (a->self.time != b->self.time)
        return COMPARE(b->self.time, a->self.time);
    if (a->self.samples != b->self.samples)
        return COMPARE(b->self.samples, a->self.samples);
    if (a->total.time != b->total.time)
        return COMPARE(b->total.time, a->total.time);
    int by_name = strcmp(a->place.name, b->place.name);
    return by_name ? by_name : g_strcmp0(a->place.file, b->place.file);
}

static void rank(Report *report, GHashTable *sums, const Whole *whole)
{
    unsigned count;
    g_autofree Sum **ranked = (Sum **)g_hash_table_get_keys_as_array(sums, &count);
    qsort(ranked, count, sizeof *ranked, compare_sums);

    g_array_set_size(report->rows, count);
    for (unsigned i = 0; i < count; i++) {
        const Sum *sum = ranked[i];
        Share self = share_of(&sum->self, whole);
        g_array_index(report->rows, ReportRow, i) = (ReportRow){
            .place = sum->place,
            .self = self,
            .total = report->has_totals ? share_of(&sum->total, whole) : self,
            .asleep = sum->asleep,
            .other_hosts = sum->other_hosts,
            .cycles = report->summary.cycles == NOT_MEASURED ? NAN : sum->cycles,
        };
    }
}

static bool has_stacks(const Profile *profile)
{
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = g_ptr_array_index(profile->entries, i);
        if (entry->key.depth > 1)
            return true;
    }
    return false;
}

static void lookup_clear(Lookup *lookup)
{
    g_clear_pointer(&lookup->blocks, g_hash_table_unref);
    disassembly_free(lookup->disassembly);
    g_array_unref(lookup->places);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lookup, lookup_clear)

static bool fill(Report *report, const Profile *profile, Symbols *symbols, GError **error)
{
    g_auto(Lookup) lookup = {
        .profile = profile,
        .symbols = symbols,
        .strings = report->strings,
        .places = g_array_new(FALSE, FALSE, sizeof(Place)),
    };
    if (report->view->prepare && !report->view->prepare(&lookup, error))
        return false;

    Whole whole = whole_of(profile);
    report->summary = summary_of(profile, symbols, &whole);
    report->has_totals = report->view->has_totals && has_stacks(profile);

    g_autoptr(GHashTable) sums = g_hash_table_new_full(hash_place, same_place, g_free, NULL);
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = g_ptr_array_index(profile->entries, i);
        if (entry->samples > 0)
            add_entry(report, &lookup, sums, entry);
    }
    rank(report, sums, &whole);
    return true;
}

Report *report_new(const Profile *profile, Symbols *symbols, const char *view, GError **error)
{
    if (!view)
        view = symbols_have_names(symbols) ? DEFAULT_VIEW : "address";

    g_autoptr(Report) report = g_new0(Report, 1);
    report->rows = g_array_new(FALSE, FALSE, sizeof(ReportRow));
    report->strings = g_string_chunk_new(BUFSIZ);
    report->view = view_find(view, error);
    if (!report->view || !fill(report, profile, symbols, error))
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
    g_free(report);
}
