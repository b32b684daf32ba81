/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/diff.h"

#include "report/student.h"
#include "report/tally.h"
#include "report/view.h"
#include "symbol/sorted.h"

#include <math.h>
#include <string.h>

enum {
    OLD,
    NEW,
    SIDES
};

/* Adds the names that several rows of the report have: statics of different files. */
static void find_namesakes(const Report *report, GHashTable *namesakes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < report->rows->len; i++) {
        void *name = (void *)report_row(report, i)->place.name;
        if (!g_hash_table_add(seen, name))
            g_hash_table_add(namesakes, name);
    }
}

/* Builds differ in their folders, and functions move between files, so the name must mostly do. */
static char *key_of(const Place *place, GHashTable *namesakes)
{
    bool needs_file = place->file && g_hash_table_contains(namesakes, place->name);
    return g_strconcat(place->name, "\n", needs_file ? file_basename(place->file) : "", NULL);
}

static void add_share(Share *sum, const Share *share)
{
    sum->samples += share->samples;
    sum->seconds += share->seconds;
    sum->percent += share->percent;
    sum->error += share->error; /* an upper bound */
}

static void pair_rows(GArray *rows, const Report *const reports[SIDES])
{
    g_autoptr(GHashTable) namesakes = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned side = 0; side < SIDES; side++)
        find_namesakes(reports[side], namesakes);

    g_autoptr(GHashTable) index_by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned side = 0; side < SIDES; side++) {
        for (unsigned i = 0; i < reports[side]->rows->len; i++) {
            const ReportRow *from = report_row(reports[side], i);
            if (from->self.samples == 0)
                continue;
            g_autofree char *key = key_of(&from->place, namesakes);
            void *index;
            if (!g_hash_table_lookup_extended(index_by_key, key, NULL, &index)) {
                index = GUINT_TO_POINTER(rows->len);
                g_hash_table_insert(index_by_key, g_steal_pointer(&key), index);
                g_array_set_size(rows, rows->len + 1);
            }
            DiffRow *row = &g_array_index(rows, DiffRow, GPOINTER_TO_UINT(index));
            row->name = from->place.name;
            row->file = from->place.file;
            row->asleep |= row_mostly_asleep(from);
            add_share(side == OLD ? &row->old : &row->new, &from->self);
        }
    }
}

/* What turns one side's error bars back into variances. */
typedef struct {
    double samples, rate;
    unsigned degrees;
    double t_limit;
} Precision;

static Precision precision_of(const Summary *summary)
{
    unsigned degrees = (summary->groups ? summary->groups : PROFILE_GROUPS) - 1;
    return (Precision){MAX(summary->samples, 1), summary->rate, degrees,
                       student_limit(ERROR_BAR_TAIL, degrees)};
}

/* In points squared, like the next. 0 without error bars. */
static double measured_variance(const Share *share, const Precision *precision)
{
    return isnan(share->error) ? 0 : pow(share->error / precision->t_limit, 2);
}

static double independent_variance(double percent, const Precision *precision)
{
    return percent * (100 - percent) / precision->samples;
}

/* How many samples of this row are worth one independent sample. */
static double design_effect(const Share *share, const Precision *precision)
{
    double independent = independent_variance(share->percent, precision);
    return independent > 0 ? fmax(measured_variance(share, precision) / independent, 1) : 1;
}

/* The same at another rate: a slower one puts fewer samples into each burst of the firmware's. */
static double design_effect_at(double rate, const Share *share, const Precision *precision)
{
    return 1 + (design_effect(share, precision) - 1) * fmin(rate / precision->rate, 1);
}

/*
 * A run that missed a rare function measures no spread for it. So neither side is taken to be
 * steadier than it would be with the share of both, sampled in bursts like the worse one's.
 */
static void estimate_variances(const DiffRow *row, const Precision precisions[SIDES],
                               double variances[SIDES])
{
    const Share *shares[SIDES] = {&row->old, &row->new};
    double all = precisions[OLD].samples + precisions[NEW].samples, pooled = 0;
    for (unsigned side = 0; side < SIDES; side++)
        pooled += shares[side]->percent * precisions[side].samples / all;
    for (unsigned side = 0; side < SIDES; side++) {
        double rate = precisions[side].rate;
        double effect = fmax(design_effect_at(rate, shares[OLD], &precisions[OLD]),
                             design_effect_at(rate, shares[NEW], &precisions[NEW]));
        variances[side] = fmax(measured_variance(shares[side], &precisions[side]),
                               effect * independent_variance(pooled, &precisions[side]));
    }
}

/* Welch's test, with Bonferroni's allowance for the number of rows. */
static void judge_rows(Diff *diff)
{
    const Precision precisions[SIDES] = {precision_of(diff->old), precision_of(diff->new)};
    double limits[SIDES * PROFILE_GROUPS] = {0};
    for (unsigned degrees = 1; degrees < G_N_ELEMENTS(limits); degrees++)
        limits[degrees] = student_limit(DIFF_FALSE_ALARM / MAX(diff->rows->len, 1), degrees);

    for (unsigned i = 0; i < diff->rows->len; i++) {
        DiffRow *row = &g_array_index(diff->rows, DiffRow, i);
        double variances[SIDES];
        estimate_variances(row, precisions, variances);
        double sum = variances[OLD] + variances[NEW];
        double degrees = sum * sum /
                         (pow(variances[OLD], 2) / precisions[OLD].degrees +
                          pow(variances[NEW], 2) / precisions[NEW].degrees);
        row->change = row->new.percent - row->old.percent;
        row->noise = limits[(unsigned)fmax(degrees, 1)] * sqrt(sum);
    }
}

bool diff_row_significant(const DiffRow *row)
{
    return fabs(row->change) > row->noise;
}

bool diff_row_regressed(const DiffRow *row, double points)
{
    return !row->asleep && row->change > points && diff_row_significant(row);
}

static int compare_rows(const void *left, const void *right)
{
    const DiffRow *a = left, *b = right;
    if (diff_row_significant(a) != diff_row_significant(b))
        return diff_row_significant(b) - diff_row_significant(a);
    int by_size = COMPARE(fabs(b->change), fabs(a->change));
    return by_size ? by_size : strcmp(a->name, b->name);
}

Diff *diff_new(const Report *old, const Report *new)
{
    Diff *diff = g_new(Diff, 1);
    *diff = (Diff){&old->summary, &new->summary, g_array_new(FALSE, TRUE, sizeof(DiffRow))};
    pair_rows(diff->rows, (const Report *const[]){old, new});
    judge_rows(diff);
    g_array_sort(diff->rows, compare_rows);
    return diff;
}

void diff_free(Diff *diff)
{
    if (!diff)
        return;
    g_array_unref(diff->rows);
    g_free(diff);
}
