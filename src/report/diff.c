/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/diff.h"

#include "report/short_name.h"
#include "report/summary.h"
#include "report/tally.h"
#include "report/view.h"
#include "report/work.h"
#include "symbol/sorted.h"

#include <math.h>
#include <string.h>

/*
 * The chances that two captures of the same firmware differ beyond the noise: in total, and in any
 * of the rows. Half of those changes are gains, so a gate fails less than 1 % of the time.
 */
#define TOTAL_FALSE_ALARM 0.01
#define ROWS_FALSE_ALARM 0.005

/* Above this CPU load, in percent, firmware does as much work as it has time for. */
#define SATURATED_LOAD 99

#define ROW_ASLEEP_OR_IDLE "[asleep or idle]"

static Profile *keep_busy_time(const DiffInput *input, const bool *selected)
{
    const Profile *profile = input->profile;
    Profile *busy = profile_new();
    for (unsigned i = 0; i < profile->cores->len; i++)
        profile_core(busy, profile_add_core(busy, profile_core(profile, i)))->sleep_measured = true;
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(profile, i);
        SampleKey key = {.kind = entry->key.kind,
                         .core = entry->key.core,
                         .depth = MIN(entry->key.depth, 1),
                         .stack = entry->key.stack};
        bool no_work = !selected[i] || entry_idle(input->symbols, entry) ||
                       entry_asleep(profile, input->symbols, entry);
        if (no_work && key.kind != SAMPLE_UNSAMPLED)
            key = (SampleKey){.kind = SAMPLE_ASLEEP, .core = key.core};
        profile_add_entry(busy, &key, entry);
    }
    return busy;
}

static bool prepare_side(DiffSide *side, const DiffInput *input, const Query *query,
                         const char *unit, GError **error)
{
    Whole whole = whole_of(input->profile);
    side->summary = summary_of(input->profile, input->symbols, &whole);
    if (side->summary.excluded > 0)
        return fail(error, ERROR_INVALID,
                    "it was saved with --only: compare whole captures, and give --only to diff");
    if (!(side->summary.seconds > 0))
        return fail(error, ERROR_INVALID, "it holds no run time");
    if (unit && !profile_work_unit(input->profile, unit, &side->unit, error))
        return false;
    g_autofree bool *selected = query_match(query, input->profile, input->symbols, error);
    if (!selected)
        return false;
    side->busy = keep_busy_time(input, selected);
    side->report = report_new(side->busy, input->symbols, DEFAULT_VIEW, error);
    return side->report && (!unit || side->report->summary.busy.seconds > 0 ||
                            fail(error, ERROR_INVALID, "no sample found the core at work"));
}

static char *name_and_file(const Place *place)
{
    return g_strconcat(place->name, "\n", place->file ? file_basename(place->file) : "", NULL);
}

/* Counts the rows under each name, and under each name_and_file(). */
static GHashTable *count_names(const Report *report)
{
    GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < report->rows->len; i++) {
        const Place *place = &report_row(report, i)->place;
        char *keys[] = {g_strdup(place->name), name_and_file(place)};
        for (size_t k = 0; k < G_N_ELEMENTS(keys); k++) {
            unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, keys[k]));
            g_hash_table_insert(counts, keys[k], GUINT_TO_POINTER(count + 1));
        }
    }
    return counts;
}

/*
 * Functions move, files are renamed, and LTO forgets them. So a file tells namesakes apart only
 * where both builds have several, and one in that file. All others of a name share a row.
 */
static char *pairing_key(const Place *place, GHashTable *const counts[SIDES])
{
    g_autofree char *with_file = name_and_file(place);
    for (unsigned side = 0; side < SIDES; side++)
        if (GPOINTER_TO_UINT(g_hash_table_lookup(counts[side], place->name)) < 2 ||
            !g_hash_table_contains(counts[side], with_file))
            return g_strdup(place->name);
    return g_steal_pointer(&with_file);
}

static void add_to_row(DiffRow *row, unsigned side, const ReportRow *from)
{
    row->name = from->place.name;
    row->file = from->place.file ?: row->file;
    row->asleep = g_str_equal(row->name, ROW_ASLEEP);
    row->is_work = !row->asleep && !g_str_equal(row->name, ROW_UNSAMPLED) &&
                   !g_str_equal(row->name, ROW_INVALID);

    Share *sum = &row->shares[side];
    sum->percent += from->self.percent;
    sum->standard_error += from->self.standard_error; /* an upper bound */
}

static void pair_rows(Diff *diff)
{
    g_autoptr(GHashTable) old_counts = count_names(diff->sides[OLD].report);
    g_autoptr(GHashTable) new_counts = count_names(diff->sides[NEW].report);
    g_autoptr(GHashTable) index_by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned side = 0; side < SIDES; side++) {
        const Report *report = diff->sides[side].report;
        for (unsigned i = 0; i < report->rows->len; i++) {
            const ReportRow *from = report_row(report, i);
            if (diff->selected && g_str_equal(from->place.name, ROW_ASLEEP))
                continue;
            g_autofree char *key =
                pairing_key(&from->place, (GHashTable *[]){old_counts, new_counts});
            void *index;
            if (!g_hash_table_lookup_extended(index_by_key, key, NULL, &index)) {
                index = GUINT_TO_POINTER(diff->rows->len);
                g_hash_table_insert(index_by_key, g_steal_pointer(&key), index);
                g_array_set_size(diff->rows, diff->rows->len + 1);
            }
            add_to_row(&g_array_index(diff->rows, DiffRow, GPOINTER_TO_UINT(index)), side, from);
        }
    }
}

/*
 * A C++ function changes its name with its signature, and GCC leaves the signature out where a
 * static one is always inlined. So a row that only the old build has is joined to one that only the
 * new build has, if they alone have their bare name.
 */
static void join_changed_signatures(GArray *rows)
{
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (unsigned i = 0; i < rows->len; i++) {
        DiffRow *row = &g_array_index(rows, DiffRow, i);
        if (row->shares[OLD].percent > 0 && row->shares[NEW].percent > 0)
            continue;
        g_autofree char *name = bare_name(row->name);
        GPtrArray *namesakes = g_hash_table_lookup(by_name, name);
        if (!namesakes)
            g_hash_table_insert(by_name, g_steal_pointer(&name), namesakes = g_ptr_array_new());
        g_ptr_array_add(namesakes, row);
    }
    g_autoptr(GList) groups = g_hash_table_get_values(by_name);
    for (const GList *link = groups; link; link = link->next) {
        const GPtrArray *namesakes = link->data;
        DiffRow *old = namesakes->pdata[0], *new = namesakes->pdata[namesakes->len - 1];
        if (namesakes->len == SIDES && old->shares[OLD].percent > 0 &&
            new->shares[NEW].percent > 0 && !g_str_equal(old->name, new->name)) {
            new->shares[OLD] = old->shares[OLD];
            old->name = NULL;
        }
    }
    unsigned kept = 0;
    for (unsigned i = 0; i < rows->len; i++)
        if (g_array_index(rows, DiffRow, i).name)
            g_array_index(rows, DiffRow, kept++) = g_array_index(rows, DiffRow, i);
    g_array_set_size(rows, kept);
}

static int compare_rows(const void *left, const void *right)
{
    const DiffRow *a = left, *b = right;
    if (change_significant(&a->change) != change_significant(&b->change))
        return change_significant(&b->change) - change_significant(&a->change);
    int by_size = COMPARE(fabs(change_size(&b->change)), fabs(change_size(&a->change)));
    return by_size ? by_size : strcmp(a->name, b->name);
}

/* Bonferroni's correction allows for the number of rows. */
static void judge_rows(Diff *diff, const Precision precisions[SIDES])
{
    NoiseTest test = noise_test(precisions, ROWS_FALSE_ALARM / MAX(diff->rows->len, 1));
    bool idles = diff->sides[OLD].summary.idle.samples + diff->sides[NEW].summary.idle.samples > 0;
    for (unsigned i = 0; i < diff->rows->len; i++) {
        DiffRow *row = &g_array_index(diff->rows, DiffRow, i);
        row->change = change_between(&test, &row->shares[OLD], &row->shares[NEW]);
        /* What seems to be missing on one side may hide in its unsampled time. */
        unsigned lesser = change_size(&row->change) > 0 ? OLD : NEW;
        if (row->is_work)
            row->change.noise +=
                diff->sides[lesser].summary.unsampled.percent * precisions[lesser].scale;
        if (row->asleep && idles)
            row->name = ROW_ASLEEP_OR_IDLE;
    }
    g_array_sort(diff->rows, compare_rows);
}

static DiffTotal total_between(const NoiseTest *test, const Share *old, const Share *new)
{
    Change change = change_between(test, old, new);
    return (DiffTotal){change, 100 * change_size(&change) / change.old,
                       100 * ratio_noise(test, old, new)};
}

static Verdict verdict_of(const Change *change)
{
    if (!change_significant(change))
        return VERDICT_SAME;
    return change_size(change) > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

static bool never_idles(const Summary *summary)
{
    return 100 - summary->asleep.percent - summary->idle.percent > SATURATED_LOAD;
}

static void judge_totals(Diff *diff, const Precision precisions[SIDES])
{
    static const Share all = {.percent = 100};
    const Summary *old = &diff->sides[OLD].report->summary,
                  *new = &diff->sides[NEW].report->summary;
    bool all_work = old->asleep.seconds == 0 && new->asleep.seconds == 0;
    NoiseTest test = noise_test(precisions, TOTAL_FALSE_ALARM);
    diff->work = total_between(&test, all_work ? &all : &old->load, all_work ? &all : &new->load);
    diff->verdict = verdict_of(&diff->work.change);

    /* A pass that waits longer is slower, even if it takes no more work. */
    diff->passes_sleep = g_strcmp0(diff->unit, PER_PASS) == 0 && !all_work && !diff->selected;
    if (diff->passes_sleep) {
        diff->pass = total_between(&test, &all, &all);
        diff->pass.change.old /= old->cores;
        diff->pass.change.new /= new->cores;
        diff->pass.change.noise /= new->cores;
        if (diff->verdict == VERDICT_SAME || verdict_of(&diff->pass.change) == VERDICT_SLOWER)
            diff->verdict = verdict_of(&diff->pass.change);
    }
    if (diff->unit)
        return;
    old = &diff->sides[OLD].summary;
    new = &diff->sides[NEW].summary;
    if (!old->knows_load || !new->knows_load)
        diff->verdict = VERDICT_LOAD_UNKNOWN;
    else if (never_idles(old) && never_idles(new))
        diff->verdict = VERDICT_NEVER_IDLE;
}

static bool has_unit(const DiffInput *input, const char *name)
{
    WorkUnit unit;
    return profile_work_unit(input->profile, name, &unit, NULL);
}

static const char *find_shared_counter(const DiffInput inputs[SIDES])
{
    const GPtrArray *watches = inputs[OLD].profile->watches;
    for (unsigned i = 0; i < watches->len; i++) {
        const char *name = ((const Watch *)watches->pdata[i])->name;
        if (has_unit(&inputs[OLD], name) && has_unit(&inputs[NEW], name))
            return name;
    }
    return NULL;
}

static const char *choose_unit(const DiffInput inputs[SIDES], const Query *query)
{
    if (query->per)
        return query->per;
    bool old = has_unit(&inputs[OLD], PER_PASS), new = has_unit(&inputs[NEW], PER_PASS);
    if (old != new)
        g_warning("only %s has passes, so the two are compared by time",
                  inputs[old ? OLD : NEW].path);
    return old && new ? PER_PASS : NULL;
}

Diff *diff_new(const DiffInput inputs[SIDES], const Query *query, GError **error)
{
    g_autoptr(Diff) diff = g_new0(Diff, 1);
    diff->rows = g_array_new(FALSE, TRUE, sizeof(DiffRow));
    diff->unit = choose_unit(inputs, query);
    diff->counter = find_shared_counter(inputs);
    diff->selected = query->filter_count > 0;

    Precision precisions[SIDES];
    for (unsigned i = 0; i < SIDES; i++) {
        DiffSide *side = &diff->sides[i];
        if (!prepare_side(side, &inputs[i], query, diff->unit, error)) {
            g_prefix_error(error, "cannot compare %s: ", inputs[i].path);
            return NULL;
        }
        precisions[i] = precision_of(&side->summary, diff->unit ? &side->unit : NULL);
    }
    pair_rows(diff);
    join_changed_signatures(diff->rows);
    judge_rows(diff, precisions);
    judge_totals(diff, precisions);
    return g_steal_pointer(&diff);
}

void diff_free(Diff *diff)
{
    if (!diff)
        return;
    for (unsigned side = 0; side < SIDES; side++) {
        report_free(diff->sides[side].report);
        profile_free(diff->sides[side].busy);
    }
    g_array_unref(diff->rows);
    g_free(diff);
}

/* `growth` is in points. */
static void check_growth(GPtrArray *sentences, const Diff *diff, const char *name,
                         const Change *change, double growth, double limit)
{
    if (growth <= limit || !change_significant(change))
        return;
    g_ptr_array_add(
        sentences,
        diff->unit
            ? g_strdup_printf(
                  "%s grew by %.2f%% of the old total, from %s to %s per %s; the limit is %g", name,
                  growth, duration(change->old).text, duration(change->new).text, diff->unit, limit)
            : g_strdup_printf("%s grew by %.2f points, from %.2f%% to %.2f%%; the limit is %g",
                              name, growth, change->old, change->new, limit));
}

GStrv diff_regressions(const Diff *diff, double points)
{
    GPtrArray *sentences = g_ptr_array_new();
    const Change *work = &diff->work.change;
    if (diff->verdict == VERDICT_SLOWER)
        check_growth(sentences, diff, diff->unit ? "the busy time" : "the CPU load", work,
                     diff_points(diff, change_size(work)), points);
    if (diff->passes_sleep)
        check_growth(sentences, diff, "the length", &diff->pass.change, diff->pass.percent, points);

    /* A gain often moves work from one function to another. */
    for (unsigned i = 0; diff->verdict != VERDICT_FASTER && i < diff->rows->len; i++) {
        const DiffRow *row = diff_row(diff, i);
        if (row->is_work)
            check_growth(sentences, diff, row->name, &row->change,
                         diff_points(diff, change_size(&row->change)), points);
    }
    g_ptr_array_add(sentences, NULL);
    return (GStrv)g_ptr_array_free(sentences, false);
}
