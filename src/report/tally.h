/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums of entries, and their shares of a profile with error bars. */
#pragma once

#include "report/report.h"

/* The chance that an error bar misses the truth. */
#define ERROR_BAR_TAIL 0.05

/* Each core's time is known, so cores are strata. Beyond this many they share, at wider bars. */
#define MOST_STRATA 16

/* Starts as all zero. */
typedef struct {
    uint64_t samples;
    Nanoseconds time;
    bool waits;                       /* some of it is sleep, or an idle task */
    unsigned strata;                  /* a bit for each that it has samples from */
    double residuals[PROFILE_GROUPS]; /* its time in each group, less what its share predicts */
} Tally;

typedef struct {
    uint64_t samples;
    Nanoseconds time;
    double timer_lead;              /* as a fraction of the time by such a timer */
    double weights[PROFILE_GROUPS]; /* each group's part of the stratum's time */
    double gains[PROFILE_GROUPS];   /* for their residuals */
} Stratum;

/* What shares are of. */
typedef struct {
    Tally all;
    unsigned groups;        /* that hold samples; 0 if there can be no error bars */
    double t_limit;         /* an error bar in standard errors */
    unsigned stratum_count; /* 1 in a selection, whose time on each core is itself an estimate */
    Stratum strata[MOST_STRATA];
} Whole;

void tally_add(Tally *tally, const ProfileEntry *entry, const Whole *whole);

Whole whole_of(const Profile *profile);

/* The same of the samples that have their stacks. */
Whole whole_with_stacks(const Profile *profile);

Share share_of(const Tally *part, const Whole *whole);

/* Shortens an error bar that reaches past both 0 and 100 %. */
Share share_within_bounds(Share share);
