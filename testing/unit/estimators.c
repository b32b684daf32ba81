/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Weights, cycles, sleep and owners, on made-up samples whose truth is known. */
#include "capture/accounting.h"
#include "capture/annotate/attribution.h"
#include "capture/totals.h"
#include "report/tally.h"
#include "unit.h"

#include <math.h>

enum {
    EARLY = 0x100,
    LATE = 0x200,
};

typedef struct {
    Target target;
    Feed *feed;
    Totals *totals;
    Accounting accounting;
} Books;

static Books *books_new(void)
{
    Books *books = g_new0(Books, 1);
    books->target.name = "core";
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    g_ptr_array_add(targets, &books->target);
    books->feed = feed_new(targets);
    books->feed->cores[0].method = "halt";
    books->totals = totals_new(books->feed);
    books->feed->start = clock_now();
    books->accounting = (Accounting){books->feed, .booked = books->feed->start};
    return books;
}

static Profile *books_close(Books *books)
{
    Profile *profile = profile_new();
    totals_merge_into(books->totals, profile);
    totals_free(books->totals);
    feed_free(books->feed);
    g_free(books);
    return profile;
}

static void run_for(Books *books, Nanoseconds duration, uint64_t pc, unsigned count,
                    Nanoseconds planned_weight)
{
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Sample));
    for (unsigned i = 0; i < count; i++)
        g_array_append_vals(samples, &(Sample){.weight = planned_weight, .pc = pc, .has_pc = true},
                            1);
    accounting_add_run(&books->accounting, (Run){.end = books->accounting.booked + duration},
                       samples);
}

static Share share_at(const Profile *profile, uint64_t pc)
{
    Whole whole = whole_of(profile);
    Tally tally = {0};
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(profile, i);
        if (entry->key.depth > 0 && entry->key.stack[0] == pc)
            tally_add(&tally, entry, &whole);
    }
    return share_of(&tally, &whole);
}

static void a_change_of_rate_does_not_change_shares(void)
{
    Books *books = books_new();
    for (unsigned i = 0; i < 100; i++)
        run_for(books, 10 * MILLISECOND, EARLY, 100, 98 * MICROSECOND);
    for (unsigned i = 0; i < 100; i++)
        run_for(books, 10 * MILLISECOND, LATE, 1, 10 * MILLISECOND);
    g_autoptr(Profile) profile = books_close(books);
    g_assert_cmpfloat_with_epsilon(share_at(profile, LATE).percent, 50, 0.2);
}

/* Half of the short bursts have no sample. Their time must not go to the next burst's sample. */
static void a_burst_without_samples_gives_no_time_away(void)
{
    Books *books = books_new();
    for (unsigned i = 0; i < 1000; i++) {
        run_for(books, MILLISECOND, EARLY, i % 2, 2 * MILLISECOND);
        run_for(books, 2 * MILLISECOND, LATE, 1, 2 * MILLISECOND);
    }
    g_autoptr(Profile) profile = books_close(books);
    g_assert_cmpfloat_with_epsilon(share_at(profile, EARLY).percent, 100.0 / 3, 1);
}

static void runs_and_gaps_add_up_and_cycles_skip_gaps(void)
{
    Books *books = books_new();
    Accounting *accounting = &books->accounting;
    accounting_add_cycles(accounting, UINT32_MAX - 999);
    run_for(books, SECOND, EARLY, 3, MILLISECOND);
    accounting_add_cycles(accounting, 1000);
    accounting_add_gap(accounting, accounting->booked + 5 * SECOND, GAP_OUTSIDE);
    accounting_add_cycles(accounting, 77777);
    run_for(books, SECOND, EARLY, 0, 0);
    accounting_add_cycles(accounting, 79777);
    g_autoptr(Profile) profile = books_close(books);
    g_assert_cmpint(profile->elapsed, ==, 7 * SECOND);
    g_assert_cmpint(profile_core(profile, 0)->gaps[GAP_OUTSIDE], ==, 5 * SECOND);
    g_assert_cmpfloat_with_epsilon(share_at(profile, EARLY).seconds, 2, 1e-9);
    g_assert_cmpint(profile_core(profile, 0)->cycles, ==, 4000);
}

static void sleep_is_told_from_a_tight_loop(void)
{
    SleepDetector *detector = sleep_detector_new();
    g_autoptr(GArray) checks = g_array_new(false, false, sizeof(SleepCheck));
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Sample));
    for (unsigned i = 0; i < 200; i++)
        g_array_append_vals(samples, &(Sample){.pc = i < 100 ? EARLY : LATE, .has_pc = true}, 1);
    g_array_append_vals(checks, &(SleepCheck){EARLY, true, true, .asleep = true}, 1);
    sleep_detector_add(detector, checks, samples);
    g_assert_false(sleep_detector_is_sure(detector));

    g_array_index(checks, SleepCheck, 0) = (SleepCheck){LATE, true, true, .asleep = false};
    sleep_detector_add(detector, checks, samples);
    g_assert_true(sleep_detector_is_sure(detector));
    g_assert_true(sleep_detector_says_asleep(detector, true, EARLY));
    g_assert_false(sleep_detector_says_asleep(detector, true, LATE));
    sleep_detector_free(detector);
}

/* The handler is shorter than a sample with its two readings, so these never both name it. */
static void a_short_handler_gets_its_share(void)
{
    static const char task, handler;
    const unsigned count = 30000, period = 30;
    Attribution *attribution = attribution_new();
    unsigned right = 0, wrong = 0;
    for (unsigned i = 0; i < count; i++) {
        unsigned phase = g_random_int_range(0, period);
        Evidence evidence = {phase == 0 ? &handler : &task, phase == 2 ? &handler : &task,
                             .place = phase == 1 ? LATE : EARLY};
        if (phase == 1)
            evidence.by_code = &handler;
        if (attribution_choose(attribution, &evidence) == &handler)
            *(phase == 1 ? &right : &wrong) += 1;
    }
    g_assert_cmpfloat_with_epsilon((double)(right + wrong) / count, 1.0 / period,
                                   4 * sqrt(1.0 / period / count));
    g_assert_cmpuint(wrong, <, right / 10);
    attribution_free(attribution);
}

void add_estimator_tests(void)
{
    ADD_TEST("weights", a_change_of_rate_does_not_change_shares);
    ADD_TEST("weights", a_burst_without_samples_gives_no_time_away);
    ADD_TEST("weights", runs_and_gaps_add_up_and_cycles_skip_gaps);
    ADD_TEST("sleep", sleep_is_told_from_a_tight_loop);
    ADD_TEST("owners", a_short_handler_gets_its_share);
}
