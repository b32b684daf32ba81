/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pacer, on a link that does exactly what it is told, or takes some times as long. */
#include "capture/pacer.h"

#include "unit.h"

#include <math.h>

#define ROUND_TRIP (250 * MICROSECOND)
#define PHASES 10

typedef struct {
    double rate, budget_percent;
    SampleCost cost;
    double delay_factor; /* of the probe's delays */
    Nanoseconds period;  /* of firmware whose phases are counted */
} Scenario;

typedef struct {
    Nanoseconds elapsed;
    double samples, weight, phases[PHASES];
} Tally;

static Nanoseconds play(const Scenario *scenario, const GArray *clusters, Nanoseconds start,
                        Tally *tally)
{
    Nanoseconds now = start;
    for (unsigned i = 0; i < clusters->len; i++) {
        const Cluster *cluster = &g_array_index(clusters, Cluster, i);
        now += (Nanoseconds)((double)cluster->delay * scenario->delay_factor);
        for (unsigned n = 0; n < cluster->count; n++, now += scenario->cost.wire_time) {
            tally->samples++;
            tally->weight += (double)cluster->weight;
            tally->phases[now % scenario->period * PHASES / scenario->period]++;
        }
    }
    return now;
}

static Tally simulate(Scenario scenario, Nanoseconds duration)
{
    Pacer pacer;
    Tally tally = {0};
    scenario.delay_factor = scenario.delay_factor ?: 1;
    scenario.period = scenario.period ?: MILLISECOND;
    pacer_init(&pacer, scenario.rate, scenario.budget_percent ?: 5, 1);
    pacer_restart(&pacer, SECOND);
    Nanoseconds now = SECOND;
    while (now < SECOND + duration) {
        Nanoseconds due = pacer_due(&pacer, &scenario.cost);
        now = MAX(now + ROUND_TRIP, due);
        g_autoptr(GArray) clusters =
            pacer_plan(&pacer, &scenario.cost, (Window){now, .span = 50 * MILLISECOND});
        Scenario exact = scenario;
        exact.delay_factor = 1;
        Nanoseconds planned = play(&exact, clusters, now, &(Tally){0}) - now;
        Nanoseconds end = play(&scenario, clusters, now, &tally);
        pacer_note_length(&pacer, planned, end - now);
        now = end;
    }
    pacer_clear(&pacer);
    tally.elapsed = now - SECOND;
    return tally;
}

static const SampleCost reading = {.wire_time = 12 * MICROSECOND};
static const SampleCost halting = {.wire_time = 100 * MICROSECOND, .stop_time = 60 * MICROSECOND};

static void keeps_the_rate(void)
{
    for (unsigned rate = 3; rate < 80000; rate *= 7) {
        Tally tally = simulate((Scenario){rate, .cost = reading}, 40 * SECOND);
        g_assert_cmpfloat_with_epsilon(tally.samples / to_seconds(tally.elapsed) / rate, 1, 0.02);
    }
}

static void keeps_the_budget_whatever_the_delays_take(void)
{
    static const double factors[] = {0.1, 1, 3};
    for (size_t i = 0; i < G_N_ELEMENTS(factors); i++) {
        Tally tally =
            simulate((Scenario){.cost = halting, .delay_factor = factors[i]}, 10 * SECOND);
        double percent = 100 * tally.samples * (double)halting.stop_time / (double)tally.elapsed;
        g_assert_cmpfloat(percent, >, 4.6);
        g_assert_cmpfloat(percent, <, 5);
    }
}

static void weights_add_up_to_the_run_time(void)
{
    Tally tally = simulate((Scenario){.cost = halting}, 10 * SECOND);
    double run_time = (double)tally.elapsed - tally.samples * (double)halting.stop_time;
    g_assert_cmpfloat_with_epsilon(tally.weight / run_time, 1, 0.02);
}

/* Firmware whose period is just that of the samples is the worst case. */
static void does_not_keep_step_with_firmware(void)
{
    const Scenario scenarios[] = {
        {1000, .cost = reading, .period = MILLISECOND},
        {50, .cost = reading, .period = 20 * MILLISECOND},
        {.budget_percent = 100, .cost = halting, .period = 125 * MICROSECOND},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        Tally tally = simulate(scenarios[i], 100 * SECOND);
        double expected = tally.samples / PHASES;
        for (unsigned phase = 0; phase < PHASES; phase++)
            g_assert_cmpfloat_with_epsilon(tally.phases[phase], expected,
                                           fmax(4 * sqrt(expected), 0.03 * expected));
    }
}

static void does_not_make_up_for_a_gap(void)
{
    Pacer pacer;
    pacer_init(&pacer, 1000, 5, 1);
    pacer_restart(&pacer, SECOND);
    pacer_skip(&pacer, 5 * SECOND);
    g_autoptr(GArray) clusters =
        pacer_plan(&pacer, &reading, (Window){6 * SECOND, .span = 20 * MILLISECOND});
    g_assert_cmpfloat_with_epsilon(clusters->len, 20, 2);
    pacer_clear(&pacer);
}

void add_pacer_tests(void)
{
    ADD_TEST("pacer", keeps_the_rate);
    ADD_TEST("pacer", keeps_the_budget_whatever_the_delays_take);
    ADD_TEST("pacer", weights_add_up_to_the_run_time);
    ADD_TEST("pacer", does_not_keep_step_with_firmware);
    ADD_TEST("pacer", does_not_make_up_for_a_gap);
}
