/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums of entries, and their shares of a profile with error bars. */
#pragma once

#include "report/report.h"

/* The chance that an error bar misses the truth. */
#define ERROR_BAR_TAIL 0.05

/* Starts as all zero. */
typedef struct {
    uint64_t samples;
    Nanoseconds time;
    double groups[PROFILE_GROUPS]; /* time, too */
} Tally;

/* What shares are of. */
typedef struct {
    Tally all;
    unsigned groups; /* that hold samples; 0 if there can be no error bars */
    double t_limit;  /* an error bar in standard errors */
} Whole;

void tally_add(Tally *tally, const ProfileEntry *entry, const Whole *whole);

Whole whole_of(const Profile *profile);

Share share_of(const Tally *part, const Whole *whole);
