/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/tally.h"

#include "report/student.h"

#include <math.h>

#define NORMAL_LIMIT 1.96 /* for ERROR_BAR_TAIL */

/* With fewer samples than this in each group, their spread says too little by itself. */
#define FEW_PER_GROUP 5

void tally_add(Tally *tally, const ProfileEntry *entry, const Whole *whole)
{
    if (entry->samples == 0)
        return;
    tally->samples += entry->samples;
    tally->time += entry->time;
    if (whole->groups == 0)
        return;
    double time_per_sample = (double)entry->time / entry->samples;
    for (unsigned i = 0; i < PROFILE_GROUPS; i++)
        tally->groups[i] += entry->groups[i] * time_per_sample;
}

Whole whole_of(const Profile *profile)
{
    Whole whole = {.groups = profile_has_groups(profile) ? PROFILE_GROUPS : 0};
    for (unsigned i = 0; i < profile->entries->len; i++)
        tally_add(&whole.all, profile_entry_at(profile, i), &whole);

    unsigned groups = 0;
    double squares = 0;
    for (unsigned i = 0; i < PROFILE_GROUPS; i++) {
        groups += whole.all.groups[i] > 0;
        squares += whole.all.groups[i] * whole.all.groups[i];
    }
    whole.groups = groups >= 2 ? groups : 0;
    if (whole.groups) {
        /* Groups of unequal size know as much as fewer equal ones. */
        long equal_groups = lround((double)whole.all.time * whole.all.time / squares);
        whole.t_limit = student_limit(ERROR_BAR_TAIL, CLAMP(equal_groups, 2, groups) - 1);
    }
    return whole;
}

/* Groups differ in size, so this is the standard error of a ratio estimator. */
static double spread_error(const Tally *part, const Whole *whole, double fraction)
{
    double squares = 0;
    for (unsigned i = 0; i < PROFILE_GROUPS; i++) {
        double residual = part->groups[i] - fraction * whole->all.groups[i];
        /* A group pulls the mean towards itself by its weight, which shrinks its residual. */
        double others = 1 - whole->all.groups[i] / whole->all.time;
        squares += others > 0 ? residual * residual / others : 0;
    }
    return sqrt(squares) / whole->all.time;
}

/* The longer arm of Wilson's interval, which holds for independent samples however few. */
static double binomial_bar(double fraction, double samples)
{
    double pull = NORMAL_LIMIT * NORMAL_LIMIT / samples;
    double half_width = sqrt(pull * fraction * (1 - fraction) + pull * pull / 4);
    return (half_width + pull * fabs(0.5 - fraction)) / (1 + pull);
}

static double error_bar(const Tally *part, const Whole *whole, double fraction)
{
    double bar = whole->t_limit * spread_error(part, whole, fraction);
    uint64_t rarer_side = MIN(part->samples, whole->all.samples - part->samples);
    if (rarer_side < (uint64_t)FEW_PER_GROUP * whole->groups)
        bar = fmax(bar, binomial_bar(fraction, whole->all.samples));
    return bar;
}

Share share_of(const Tally *part, const Whole *whole)
{
    double fraction = 0;
    if (whole->all.time > 0)
        fraction = (double)part->time / whole->all.time;
    else if (whole->all.samples > 0)
        fraction = (double)part->samples / whole->all.samples;
    return (Share){
        .samples = part->samples,
        .seconds = to_seconds(part->time),
        .percent = 100 * fraction,
        .error = whole->groups ? 100 * error_bar(part, whole, fraction) : NAN,
    };
}
