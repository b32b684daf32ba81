/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The frequencies depend on the length of the run, which is not known yet. So each sample is spread
 * over a grid in time by a cubic B-spline, as in a non-uniform FFT: plain bins would alias the
 * firmware's periods to low frequencies. When the grid is full its step doubles.
 */
#include "profile/replicates.h"

#include <math.h>
#include <string.h>

/* At least half are in use: four to a cycle of the highest frequency, which aliases 1 % at most. */
#define STEPS (4 * PROFILE_GROUPS)

/* Knot k lies k - 1 steps from the start, and reaches two steps to either side. */
#define KNOTS (STEPS + 3)

#define HIGHEST_HARMONIC (PROFILE_GROUPS / 2)

struct Replicates {
    GHashTable *knots_by_entry; /* double[KNOTS] */
    double time, step;
};

Replicates *replicates_new(void)
{
    Replicates *replicates = g_new(Replicates, 1);
    *replicates = (Replicates){g_hash_table_new_full(NULL, NULL, NULL, g_free), 0, 1.0 / STEPS};
    return replicates;
}

void replicates_free(Replicates *replicates)
{
    g_hash_table_unref(replicates->knots_by_entry);
    g_free(replicates);
}

/* A B-spline is exactly this sum of five that are half as wide. */
static void double_step(G_GNUC_UNUSED void *entry, void *knots, G_GNUC_UNUSED void *unused)
{
    static const double parts[] = {1.0 / 8, 4.0 / 8, 6.0 / 8, 4.0 / 8, 1.0 / 8};
    const double *fine = knots;
    double coarse[KNOTS] = {0};
    for (unsigned knot = 0; knot < KNOTS; knot++)
        for (unsigned part = (knot + 1) % 2; part < G_N_ELEMENTS(parts); part += 2)
            coarse[(knot + 3 - part) / 2] += parts[part] * fine[knot];
    memcpy(knots, coarse, sizeof coarse);
}

void replicates_add(Replicates *replicates, ProfileEntry *entry, Nanoseconds weight)
{
    double middle = replicates->time + (double)weight / 2;
    replicates->time += (double)weight;
    while (replicates->time >= STEPS * replicates->step) {
        g_hash_table_foreach(replicates->knots_by_entry, double_step, NULL);
        replicates->step *= 2;
    }
    double *knots = g_hash_table_lookup(replicates->knots_by_entry, entry);
    if (!knots) {
        knots = g_new0(double, KNOTS);
        g_hash_table_insert(replicates->knots_by_entry, entry, knots);
    }
    unsigned first = (unsigned)(middle / replicates->step);
    double u = middle / replicates->step - first, v = 1 - u, sixth = (double)weight / 6;
    knots[first] += sixth * v * v * v;
    knots[first + 1] += sixth * (4 - 3 * u * u * (1 + v));
    knots[first + 2] += sixth * (4 - 3 * v * v * (1 + u));
    knots[first + 3] += sixth * u * u * u;
}

/* The part of a knot that goes to a group: Dirichlet's kernel. Both are in fractions of the run. */
static double kernel(double distance, double step)
{
    double sum = 1;
    for (unsigned harmonic = 1; harmonic <= HIGHEST_HARMONIC; harmonic++) {
        /* The groups see only the cosine of the last harmonic, which this gives the same weight. */
        double gain = harmonic < HIGHEST_HARMONIC ? 2 : G_SQRT2;
        double angle = G_PI * harmonic * step, spline_response = pow(sin(angle) / angle, 4);
        sum += gain / spline_response * cos(2 * G_PI * harmonic * distance);
    }
    return sum / PROFILE_GROUPS;
}

static void fill_entry(void *key, void *value, void *data)
{
    ProfileEntry *entry = key;
    const double *knots = value;
    double(*parts)[PROFILE_GROUPS] = data, groups[PROFILE_GROUPS] = {0};
    for (unsigned knot = 0; knot < KNOTS; knot++)
        for (unsigned group = 0; group < PROFILE_GROUPS && knots[knot] != 0; group++)
            groups[group] += parts[knot][group] * knots[knot];
    entry_set_groups(entry, groups);
}

void replicates_fill_groups(const Replicates *replicates)
{
    double parts[KNOTS][PROFILE_GROUPS], step = replicates->step / fmax(replicates->time, 1);
    for (unsigned knot = 0; knot < KNOTS; knot++)
        for (unsigned group = 0; group < PROFILE_GROUPS; group++)
            parts[knot][group] = kernel((knot - 1.0) * step - (double)group / PROFILE_GROUPS, step);
    g_hash_table_foreach(replicates->knots_by_entry, fill_entry, parts);
}
