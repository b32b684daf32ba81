/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides when samples are taken. It cuts time into slots whose length follows from the rate and
 * the budget, and puts one cluster of samples at a random instant within each. A slot's length is
 * fixed before its sample is seen, which makes it that sample's weight. The probe times the
 * instants: those that the host chose would lock to USB frames, as periodic firmware does.
 *
 * It does no I/O and reads no clock. doc/architecture.md has the formulas.
 */
#pragma once

#include "base/clock.h"

#include <glib.h>
#include <stdbool.h>

/* A delay, and then samples as fast as the link takes them. */
typedef struct {
    Nanoseconds delay;
    unsigned count;     /* 0 for a delay alone */
    Nanoseconds weight; /* of each */
} Cluster;

/* What one sample costs. */
typedef struct {
    Nanoseconds wire_time;
    Nanoseconds stop_time;  /* 0 if it does not halt the core */
    Nanoseconds extra_work; /* that the halt sets off in the firmware; the budget pays for it too */
    Nanoseconds frame;      /* as in LinkTraits */
    unsigned max_samples;   /* in a burst; 0 if there is no limit */
    bool reads_context;     /* it takes several transfers */
    bool host_decides;      /* it waits for the host, so it cannot be planned far ahead */
} SampleCost;

/* Where the next burst has to fit. */
typedef struct {
    Nanoseconds start; /* when the link can begin it */
    Nanoseconds span;  /* how long it may last at most */
    bool fill;         /* it must last that long, with or without samples */
    /* If not 0, other cores repeat the burst. It then has one cluster, in a slot at least so long.
     */
    Nanoseconds shared_slot;
} Window;

typedef struct {
    GRand *random;
    double rate;   /* samples a second; 0 for no limit */
    double budget; /* share of the time */

    Nanoseconds rate_due, budget_due; /* when the samples planned so far will have been earned */

    Nanoseconds plan_end; /* when the last burst will be over */
    bool has_next;
    Cluster next;     /* its delay counts from `plan_end` */
    double slot_rest; /* from the end of that cluster to the end of its slot */
    Nanoseconds lead; /* how long before that cluster its burst is sent */

    double planned, measured; /* the lengths of the last bursts, fading */
    unsigned proven_count;    /* the largest of them, likewise */
} Pacer;

void pacer_init(Pacer *pacer, double rate, double budget_percent, uint32_t seed);
void pacer_clear(Pacer *pacer);

/* Sampling starts, or goes on after a stop. A new slot begins. */
void pacer_restart(Pacer *pacer, Nanoseconds now);

/* Leaves out time in which nothing could be sampled, instead of making up for it. */
void pacer_skip(Pacer *pacer, Nanoseconds duration);

/* When the link should begin the next burst. */
Nanoseconds pacer_due(Pacer *pacer, const SampleCost *cost);

/* By how much a burst that begins at `start` comes too late for its first sample. */
Nanoseconds pacer_lateness(const Pacer *pacer, Nanoseconds start);

/* The clusters (Cluster) of the next burst. There may be none. */
GArray *pacer_plan(Pacer *pacer, const SampleCost *cost, Window window);

/* Corrects the budget: a burst has stopped the core for that much longer than its cost said. */
void pacer_charge(Pacer *pacer, Nanoseconds extra_stop);

/* Learns how the link compares with the plan, from a burst that ran to its end. */
void pacer_note_length(Pacer *pacer, Nanoseconds planned, Nanoseconds measured);

/* How many times longer than planned bursts take. */
double pacer_stretch(const Pacer *pacer);
