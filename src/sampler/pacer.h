/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides when one core is sampled. The host keeps the books of rate and budget, burst by burst.
 * Within a burst the probe times the samples, by random pauses: instants that the host chose would
 * be rounded to the link's rhythm, and periodic firmware would lock to that.
 */
#pragma once

#include "target/source.h"

typedef struct {
    const Source *source;
    GRand *random;
    double rate;   /* samples a second; 0 for no limit */
    double budget; /* share of the time */

    Nanoseconds rate_due, budget_due; /* when the samples planned so far will have been earned */
    double slot_offset;               /* where in its slot the next lone sample falls */
    unsigned in_flight;               /* samples */
    Nanoseconds span;                 /* that the next burst should last */
    double recent_time, recent_count; /* of the last bursts, fading */
    unsigned proven_count;            /* the largest of them, likewise */
    double opening_count;             /* samples that should outlast a pass */
    double stretch;                   /* of an opening burst's planned time, by the link */
    double fill; /* how much of its span a burst takes up, so that the next starts on time */
} Pacer;

void pacer_init(Pacer *pacer, const Source *source, double rate, double budget_percent);
void pacer_clear(Pacer *pacer);

/* Goes back to short bursts: something else is going on, and should not have to wait long. */
void pacer_restart(Pacer *pacer);

/* Forgets the time that has passed unsampled, in which the core was not running. */
void pacer_skip_to(Pacer *pacer, Nanoseconds now);

/* The core is about to enter a region: what was planned for the last pass is forgiven. */
void pacer_start_afresh(Pacer *pacer, Nanoseconds now);

/* A burst that starts by resuming the core; NULL if the source cannot, or samples are too rare. */
Burst *pacer_plan_opening(Pacer *pacer);

/* When the next burst may start. */
Nanoseconds pacer_due(const Pacer *pacer);

/* The next burst, which should be over by `end`; NULL if none is due. */
Burst *pacer_plan(Pacer *pacer, Nanoseconds now, Nanoseconds end);

/* Follows every burst that was planned. It had the link for `duration`. */
void pacer_note(Pacer *pacer, const Burst *burst, Nanoseconds duration);

/*
 * How long the core ran in an opening burst without halts that outlasted its pass. Most of
 * `duration`, which it had the link for, may have gone on other things.
 */
double pacer_time_pass(Pacer *pacer, const Burst *opening, Nanoseconds duration);

/* The mean time from one sample to the next. */
double pacer_interval(const Pacer *pacer);
