/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Accounts for all of one core's time, as runs and gaps, and gives samples their final weights.
 * It does no I/O and reads no clock. doc/architecture.md has the formulas.
 */
#pragma once

#include "capture/feed.h"

typedef struct {
    Feed *feed;
    unsigned core;
    Nanoseconds booked; /* all before this is accounted for; 0 until the capture's clock starts */
    Nanoseconds ran;    /* for how long the core has run inside the region, sampled or not */
    unsigned breaks;    /* gaps that may hide work of the region */
    double unweighted;  /* run time less the weights given so far; it stays near 0 */

    bool has_counter;
    uint32_t counter;           /* the last reading of the cycle counter */
    Nanoseconds ran_at_counter; /* `ran` at that time */
} Accounting;

/* Does nothing unless `end` is later than all that is booked. */
void accounting_add_gap(Accounting *accounting, Nanoseconds end, GapCause cause);

/*
 * The run starts where the books end. The samples (Sample) come with the weights that their plan
 * gave them, and may be NULL.
 */
void accounting_add_run(Accounting *accounting, Run run, GArray *samples);

/* A reading of the cycle counter from the end of what is booked. */
void accounting_add_cycles(Accounting *accounting, uint32_t counter);

/* The counter may have jumped since its last reading. */
void accounting_forget_cycles(Accounting *accounting);

/* The sum of the weights of the samples (Sample). */
Nanoseconds samples_weight(const GArray *samples);
