/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Error bars on made-up firmware, which takes turns in and out of one function. */
#include "profile/replicates.h"
#include "report/tally.h"
#include "unit.h"

#include <math.h>

#define CAPTURES 400

typedef struct {
    double share, rounds;
    bool erratic; /* each turn is from 0 to twice as long */
    unsigned samples;
} Firmware;

/* Time is in rounds. One sample falls at a random instant of each slot. */
static Profile *capture(Firmware firmware)
{
    Profile *profile = profile_new();
    g_autoptr(Replicates) replicates = replicates_new();
    uint64_t inside = 0;
    SampleKey key = {.core = profile_core_index(profile, "core"), .depth = 1, .stack = &inside};
    double turn_end = g_random_double() - 4, slot = firmware.rounds / firmware.samples;
    for (unsigned i = 0; i < firmware.samples; i++) {
        double instant = (i + g_random_double()) * slot;
        while (turn_end < instant) {
            inside = !inside;
            turn_end += (inside ? firmware.share : 1 - firmware.share) *
                        (firmware.erratic ? g_random_double_range(0, 2) : 1);
        }
        Nanoseconds weight = (Nanoseconds)(slot * SECOND);
        replicates_add(replicates, profile_add_sample(profile, &key, weight), weight);
    }
    replicates_fill_groups(replicates);
    return profile;
}

static Share share_inside(const Profile *profile)
{
    Whole whole = whole_of(profile);
    Tally tally = {0};
    for (unsigned i = 0; i < profile->entries->len; i++)
        if (profile_entry_at(profile, i)->key.stack[0])
            tally_add(&tally, profile_entry_at(profile, i), &whole);
    return share_of(&tally, &whole);
}

static void assert_bars_fit(Firmware firmware, unsigned runs)
{
    double covered = 0, width = 0, variance = 0;
    for (unsigned i = 0; i < CAPTURES; i++) {
        g_autoptr(Profile) sum = profile_new();
        for (unsigned run = 0; run < runs; run++) {
            g_autoptr(Profile) profile = capture(firmware);
            profile_merge(sum, profile);
        }
        Share share = share_inside(sum);
        double miss = share.percent - 100 * firmware.share;
        covered += fabs(miss) <= share.error;
        width += share.error / CAPTURES;
        variance += miss * miss / CAPTURES;
    }
    g_assert_cmpfloat(covered / CAPTURES, >=, 0.93);
    g_assert_cmpfloat(width, <=, 2 * 1.96 * sqrt(variance));
}

static void steady_firmware(void)
{
    assert_bars_fit((Firmware){0.3, 2000, .samples = 300}, 1);
    assert_bars_fit((Firmware){0.02, 2000, .samples = 300}, 1);
}

/* Whole rounds leave only the noise of sampling. 32 of them would alias in plain bins. */
static void phased_firmware(void)
{
    assert_bars_fit((Firmware){0.5, 20, .samples = 1003}, 1);
    assert_bars_fit((Firmware){0.5, 20.5, .samples = 1003}, 1);
    assert_bars_fit((Firmware){0.5, 32, .samples = 1003}, 1);
}

static void erratic_firmware(void)
{
    assert_bars_fit((Firmware){0.125, 20, true, 400}, 1);
}

static void a_sum_of_runs(void)
{
    assert_bars_fit((Firmware){0.3, 20, true, 200}, 3);
}

/* Of a square wave of five cycles, only the fundamental lies below the cut-off. */
static void the_variance_is_the_mean_of_the_periodogram(void)
{
    g_autoptr(Profile) profile = capture((Firmware){0.5, 5, .samples = 5000});
    double power = 2 / (G_PI * G_PI);
    g_assert_cmpfloat_with_epsilon(share_inside(profile).standard_error,
                                   100 * sqrt(power / (PROFILE_GROUPS - 1)), 0.05);
}

void add_error_bar_tests(void)
{
    ADD_TEST("error-bars", steady_firmware);
    ADD_TEST("error-bars", phased_firmware);
    ADD_TEST("error-bars", erratic_firmware);
    ADD_TEST("error-bars", a_sum_of_runs);
    ADD_TEST("error-bars", the_variance_is_the_mean_of_the_periodogram);
}
