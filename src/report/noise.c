/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/noise.h"

#include "report/student_t.h"

#include <math.h>

/* Without groups nothing tells how alike close samples are. Those within 1 ms count as one. */
#define INDEPENDENT_RATE 1000

/* The standard error of total time / total units, from the residuals of the batches. */
static double relative_error(const Work *work)
{
    double mean = (double)work->total.time / work->total.units, squares = 0;
    for (unsigned i = 0; i < work->used; i++)
        squares += pow(work->batches[i].time - mean * work->batches[i].units, 2);
    return sqrt(squares * work->used / (work->used - 1)) / MAX(work->total.time, 1);
}

Precision precision_of(const Summary *summary, const WorkUnit *unit)
{
    double samples = summary->groups ? summary->samples
                                     : MIN(summary->samples, INDEPENDENT_RATE * summary->seconds);
    unsigned degrees = (summary->groups ? summary->groups : PROFILE_GROUPS) - 1;
    Precision precision = {
        .scale = 1,
        .samples = MAX(samples, 1),
        .rate = samples / summary->seconds,
        .degrees = degrees,
    };
    if (!unit)
        return precision;

    /* One batch has no spread. A pass is then known to a sample, and a counter to a count. */
    double resolution =
        g_str_equal(unit->name, PER_PASS) ? precision.samples : unit->work->total.units;
    precision.scale = summary->seconds / unit->count / 100;
    precision.scale_error = unit->work->used > 1 ? relative_error(unit->work) : 1 / resolution;
    precision.scale_degrees = MAX(unit->work->used - 1, 1);
    return precision;
}

NoiseTest noise_test(const Precision precisions[SIDES], double false_alarm)
{
    NoiseTest test = {.precisions = precisions};
    for (unsigned degrees = 1; degrees <= MOST_DEGREES; degrees++)
        test.limits[degrees] = student_limit(false_alarm, degrees);
    return test;
}

/* In points squared, like the next. 0 without error bars. */
static double measured_variance(const Share *share)
{
    return isnan(share->standard_error) ? 0 : pow(share->standard_error, 2);
}

static double independent_variance(double percent, const Precision *precision)
{
    return percent * (100 - percent) / precision->samples;
}

/* How many samples of this row are worth one independent sample. */
static double design_effect(const Share *share, const Precision *precision)
{
    double independent = independent_variance(share->percent, precision);
    return independent > 0 ? fmax(measured_variance(share) / independent, 1) : 1;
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
static void estimate_variances(const Share *const shares[SIDES], const Precision precisions[SIDES],
                               double variances[SIDES])
{
    double all = precisions[OLD].samples + precisions[NEW].samples, pooled = 0;
    for (unsigned side = 0; side < SIDES; side++)
        pooled += shares[side]->percent * precisions[side].samples / all;
    for (unsigned side = 0; side < SIDES; side++) {
        double rate = precisions[side].rate;
        double effect = fmax(design_effect_at(rate, shares[OLD], &precisions[OLD]),
                             design_effect_at(rate, shares[NEW], &precisions[NEW]));
        variances[side] = fmax(measured_variance(shares[side]),
                               effect * independent_variance(pooled, &precisions[side]));
    }
}

/* Welch's test of new - old_weight * old. */
static double welch_noise(const NoiseTest *test, const Share *old, const Share *new,
                          double old_weight)
{
    const Share *const shares[SIDES] = {old, new};
    double variances[SIDES], sum = 0, spread = 0;
    estimate_variances(shares, test->precisions, variances);
    for (unsigned side = 0; side < SIDES; side++) {
        const Precision *precision = &test->precisions[side];
        double of_share = sqrt(variances[side]),
               of_scale = shares[side]->percent * precision->scale_error;
        /* A slow function raises both its share and the time per unit, so the two errors add. */
        double variance =
            pow((of_share + of_scale) * precision->scale * (side == OLD ? old_weight : 1), 2);
        sum += variance;
        spread += variance * variance /
                  (of_scale > of_share ? precision->scale_degrees : precision->degrees);
    }
    if (!(spread > 0))
        return 0;
    return test->limits[(unsigned)CLAMP(sum * sum / spread, 1, MOST_DEGREES)] * sqrt(sum);
}

Change change_between(const NoiseTest *test, const Share *old, const Share *new)
{
    return (Change){old->percent * test->precisions[OLD].scale,
                    new->percent * test->precisions[NEW].scale, welch_noise(test, old, new, 1)};
}

double ratio_noise(const NoiseTest *test, const Share *old, const Share *new)
{
    Change change = change_between(test, old, new);
    return welch_noise(test, old, new, change.new / change.old) / change.old;
}

bool change_significant(const Change *change)
{
    /* Figures without any spread may still differ by rounding. */
    return fabs(change_size(change)) > change->noise + 1e-9 * change->old;
}
