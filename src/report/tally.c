/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/tally.h"

#include "report/student_t.h"

#include <math.h>

#define NORMAL_LIMIT 1.96 /* for ERROR_BAR_TAIL */

/* With fewer samples than this in each group, their spread says too little by itself. */
#define FEW_PER_GROUP 5

static unsigned stratum_of(const ProfileEntry *entry, const Whole *whole)
{
    return entry->key.core % whole->stratum_count;
}

void tally_add(Tally *tally, const ProfileEntry *entry, const Whole *whole)
{
    if (entry_empty(entry))
        return;
    tally->samples += entry->samples;
    tally->time += entry->time;
    if (whole->groups == 0)
        return;
    const Stratum *stratum = &whole->strata[stratum_of(entry, whole)];
    tally->waits |= entry->key.kind == SAMPLE_ASLEEP || entry->key.idle_task;
    tally->strata |= 1U << stratum_of(entry, whole);
    for (unsigned i = 0; i < PROFILE_GROUPS; i++)
        tally->residuals[i] +=
            stratum->gains[i] * (entry->groups[i] - stratum->weights[i] * entry->time);
}

/* Takes each group's time from `weights`. */
static void weigh(Stratum *stratum)
{
    double time = 0;
    for (unsigned i = 0; i < PROFILE_GROUPS; i++)
        time += stratum->weights[i];
    for (unsigned i = 0; i < PROFILE_GROUPS && time > 0; i++) {
        stratum->weights[i] /= time;
        /* A group pulls the mean towards itself by its weight, which shrinks its residual. */
        stratum->gains[i] = stratum->weights[i] < 1 ? 1 / sqrt(1 - stratum->weights[i]) : 0;
    }
}

static void survey_groups(Whole *whole, const Profile *profile, bool need_stacks)
{
    double times[PROFILE_GROUPS] = {0};
    for (unsigned i = 0; i < profile->entries->len; i++) {
        const ProfileEntry *entry = profile_entry_at(profile, i);
        if (need_stacks && entry->key.stackless)
            continue;
        Stratum *stratum = &whole->strata[stratum_of(entry, whole)];
        stratum->samples += entry->samples;
        stratum->time += entry->time;
        for (unsigned group = 0; group < PROFILE_GROUPS; group++) {
            double time = entry->groups[group];
            times[group] += time;
            stratum->weights[group] += time;
        }
    }
    for (unsigned i = 0; i < MOST_STRATA; i++)
        weigh(&whole->strata[i]);

    unsigned groups = 0;
    double squares = 0;
    for (unsigned i = 0; i < PROFILE_GROUPS; i++) {
        groups += times[i] > 0;
        squares += times[i] * times[i];
    }
    if (groups < 2)
        return;
    /* Groups of unequal size know as much as fewer equal ones. */
    long equal_groups = lround((double)whole->all.time * whole->all.time / squares);
    whole->groups = groups;
    whole->t_limit = student_limit(ERROR_BAR_TAIL, CLAMP(equal_groups, 2, groups) - 1);
}

static Whole survey(const Profile *profile, bool need_stacks)
{
    Whole whole = {.stratum_count = MOST_STRATA};
    for (unsigned i = 0; i < profile->cores->len; i++)
        if (profile_core(profile, i)->excluded > 0)
            whole.stratum_count = 1;
    for (unsigned i = 0; i < profile->cores->len; i++) {
        const ProfileCore *core = profile_core(profile, i);
        double *lead = &whole.strata[i % whole.stratum_count].timer_lead;
        Nanoseconds timers_time = core->time + core->excluded + core->timer_lead;
        *lead = fmax(*lead, (double)core->timer_lead / MAX(timers_time, 1));
    }
    for (unsigned i = 0; i < profile->entries->len; i++)
        if (!need_stacks || !profile_entry_at(profile, i)->key.stackless)
            tally_add(&whole.all, profile_entry_at(profile, i), &whole);
    if (profile_has_groups(profile))
        survey_groups(&whole, profile, need_stacks);
    return whole;
}

Whole whole_of(const Profile *profile)
{
    return survey(profile, false);
}

Whole whole_with_stacks(const Profile *profile)
{
    return survey(profile, true);
}

/* Groups differ in size, so this is the standard error of a ratio estimator, as a time. */
static double spread_error(const Tally *part)
{
    double squares = 0;
    for (unsigned i = 0; i < PROFILE_GROUPS; i++)
        squares += part->residuals[i] * part->residuals[i];
    return sqrt(squares);
}

/* The longer arm of Wilson's interval. `pull` is the limit squared, over the number of samples. */
static double wilson_bar(double fraction, double pull)
{
    double half_width = sqrt(pull * fraction * (1 - fraction) + pull * pull / 4);
    return (half_width + pull * fabs(0.5 - fraction)) / (1 + pull);
}

/* A part is rare or common among the cores that it was seen on: it may fill one of several. */
static Stratum cores_of(const Tally *part, const Whole *whole)
{
    Stratum cores = {0};
    for (unsigned i = 0; i < MOST_STRATA; i++) {
        if (!part->strata || part->strata & 1U << i) {
            cores.samples += whole->strata[i].samples;
            cores.time += whole->strata[i].time;
            cores.timer_lead = fmax(cores.timer_lead, whole->strata[i].timer_lead);
        }
    }
    return cores;
}

static void add_error(Share *share, const Tally *part, const Whole *whole)
{
    Stratum cores = cores_of(part, whole);
    double time = MAX(cores.time, 1), fraction = part->time / time, rest = 1 - fraction;
    double noise = whole->t_limit * spread_error(part) / time, bar = noise;

    /*
     * A run that sees too little of a rare part also sees too little spread. Wilson's interval
     * allows for that, given the number of independent samples that would have this spread.
     */
    if (fraction * rest > 0)
        bar = fmax(bar, wilson_bar(fraction, noise * noise / (fraction * rest)));

    uint64_t rarer_side = MIN(part->samples, cores.samples - part->samples);
    if (rarer_side < (uint64_t)FEW_PER_GROUP * whole->groups && cores.samples > 0) {
        double binomial = wilson_bar(fraction, NORMAL_LIMIT * NORMAL_LIMIT / cores.samples);
        noise = fmax(noise, binomial);
        bar = fmax(bar, binomial);
    }

    /* Any part may be work that a timer sets, which reads high. Waiting gives up that time. */
    double bias = cores.timer_lead * (part->waits ? fmax(fraction, rest) : fraction);

    double points = 100 * time / whole->all.time;
    share->standard_error = points * noise / whole->t_limit;
    share->error = points * (bar + bias);
}

Share share_within_bounds(Share share)
{
    double longest_arm = MAX(share.percent, 100 - share.percent);
    if (share.error > longest_arm)
        share.error = longest_arm;
    return share;
}

Share share_of(const Tally *part, const Whole *whole)
{
    double fraction = 0;
    if (whole->all.time > 0)
        fraction = (double)part->time / whole->all.time;
    else if (whole->all.samples > 0)
        fraction = (double)part->samples / whole->all.samples;
    Share share = {.samples = part->samples,
                   .seconds = to_seconds(part->time),
                   .percent = 100 * fraction,
                   .error = NAN,
                   .standard_error = NAN};
    if (whole->groups)
        add_error(&share, part, whole);
    return share_within_bounds(share);
}
