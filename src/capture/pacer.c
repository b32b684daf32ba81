/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/pacer.h"

#include <math.h>

/* Bounds a burst's memory. */
#define LARGEST_BURST 32768

/* Stop times are estimates, and a capture may end in the middle of a slot. */
#define BUDGET_MARGIN 0.96

/* Any link's frame divides this, so a random delay of up to this long leaves no trace of it. */
#define LINK_RHYTHM MILLISECOND

/* In a slot of more frames than this, the delay before a burst is enough to hide them. */
#define FRAMES_THAT_MATTER 8

/* At high rates a delay for each sample would cost more than the sample. */
#define SHORTEST_SLOT (250 * MICROSECOND)

/* Neighbours in a cluster share a reading of the context words. */
#define CONTEXT_CLUSTER 8

/* With delays a burst is short, so that the rate and the budget are corrected often. */
#define LONGEST_PACED_SPAN (25 * MILLISECOND)

/* A halt that waits for the host is timed by the delay before it, so that must not be long. */
#define LONGEST_TRUSTED_DELAY (3 * MILLISECOND)

/* How far the samples may run ahead of rate and budget, in time or in slots. */
#define LONGEST_ADVANCE (20 * MILLISECOND)
#define MOST_SLOTS_IN_ADVANCE 16

/* A lead or a lag is worked off within about this time, or this many slots if that is longer. */
#define CORRECTION_TIME (100 * MILLISECOND)
#define CORRECTION_SLOTS 3

/* A host that stalls during a halt must not cost the rest of the capture. */
#define LONGEST_PAYBACK (2 * SECOND)

void pacer_init(Pacer *pacer, double rate, double budget_percent, uint32_t seed)
{
    *pacer = (Pacer){.random = g_rand_new_with_seed(seed),
                     .rate = rate,
                     .budget = BUDGET_MARGIN * budget_percent / 100,
                     .planned = MICROSECOND,
                     .measured = MICROSECOND};
}

void pacer_clear(Pacer *pacer)
{
    g_rand_free(pacer->random);
}

/* Saturates: a tiny rate or budget can put the next sample beyond the range of the clock. */
static Nanoseconds later(Nanoseconds instant, double duration)
{
    return (Nanoseconds)fmin((double)instant + duration, (double)(INT64_MAX / 4));
}

void pacer_restart(Pacer *pacer, Nanoseconds now)
{
    pacer->rate_due = pacer->budget_due = pacer->plan_end = now;
    pacer->has_next = false;
    pacer->slot_rest = 0;
}

void pacer_skip(Pacer *pacer, Nanoseconds duration)
{
    pacer->rate_due += duration;
    pacer->budget_due += duration;
    pacer->plan_end += duration;
}

double pacer_stretch(const Pacer *pacer)
{
    return pacer->measured / pacer->planned;
}

void pacer_note_length(Pacer *pacer, Nanoseconds planned, Nanoseconds measured)
{
    pacer->planned = pacer->planned * 3 / 4 + (double)planned;
    pacer->measured = pacer->measured * 3 / 4 + (double)MAX(measured, 1);
}

void pacer_charge(Pacer *pacer, Nanoseconds extra_stop)
{
    pacer->budget_due =
        later(pacer->budget_due, fmin((double)extra_stop / pacer->budget, LONGEST_PAYBACK));
}

static double rate_interval(const Pacer *pacer)
{
    return pacer->rate > 0 ? SECOND / pacer->rate : 0;
}

static double budget_interval(const Pacer *pacer, const SampleCost *cost)
{
    return (double)(cost->stop_time + cost->extra_work) / pacer->budget;
}

/* The time between samples that rate and budget ask for; 0 if they ask for nothing. */
static double wanted_interval(const Pacer *pacer, const SampleCost *cost)
{
    return fmax(rate_interval(pacer), budget_interval(pacer, cost));
}

static double correction_time(double interval)
{
    return fmax(CORRECTION_TIME, CORRECTION_SLOTS * interval);
}

/* The same, longer while the samples are ahead of rate or budget, and shorter while they lag. */
static double corrected_interval(const Pacer *pacer, const SampleCost *cost, Nanoseconds now)
{
    double interval = wanted_interval(pacer, cost);
    double lead = (double)(MAX(pacer->rate_due, pacer->budget_due) - now);
    return interval * fmax(1 + lead / correction_time(interval), 0);
}

/* Samples that take many transfers are few to a packet, so they would show the link's rhythm. */
static bool always_needs_delays(const SampleCost *cost)
{
    return cost->stop_time > 0 || cost->reads_context;
}

static bool is_flat_out(const Pacer *pacer, const SampleCost *cost, Nanoseconds now)
{
    return !always_needs_delays(cost) &&
           fmin(corrected_interval(pacer, cost, now), wanted_interval(pacer, cost)) <=
               (double)cost->wire_time;
}

static unsigned cluster_size(const SampleCost *cost, double interval, Nanoseconds shortest_slot)
{
    if (cost->stop_time > 0 || (cost->reads_context && cost->frame))
        return 1;
    if (cost->reads_context && shortest_slot == SHORTEST_SLOT)
        return interval > SHORTEST_SLOT ? 1 : CONTEXT_CLUSTER;
    return (unsigned)ceil((double)MAX(shortest_slot, cost->frame) /
                          fmax(interval, (double)cost->wire_time));
}

/* Draws the slot that follows the last cluster, and the place of the next cluster within it. */
static void draw_next(Pacer *pacer, const SampleCost *cost, Nanoseconds now,
                      Nanoseconds shortest_slot)
{
    double interval = corrected_interval(pacer, cost, later(now, pacer->slot_rest));
    unsigned count = cluster_size(cost, interval, shortest_slot);
    double busy = (double)count * (double)cost->wire_time;
    /* Halts must never follow each other at a fixed distance, whatever that costs. */
    double least_spare = always_needs_delays(cost) ? (double)cost->wire_time / 4 : 0;
    double spare = fmax(count * interval - busy, least_spare);
    /* Slots of one length could keep step with the firmware, and hide what falls at their ends. */
    double jitter = spare < 4 * busy ? 0.5 : 0.25;
    spare *= g_rand_double_range(pacer->random, 1 - jitter, 1 + jitter);

    double offset = g_rand_double(pacer->random), delay = pacer->slot_rest + offset * spare;
    pacer->slot_rest = (1 - offset) * spare;
    /* A packet may wait for a frame. Only a delay that is random over whole frames hides that. */
    double frame = (double)cost->frame;
    if (frame > 0 && spare < FRAMES_THAT_MATTER * frame) {
        double frames = fmax(1, floor(2 * spare / frame));
        /* From a moment unrelated to the delays, the wait for a sample is the shorter of two. */
        delay = fmin(offset, pacer->has_next ? 1 : g_rand_double(pacer->random)) * frames * frame;
        spare = frames * frame / 2;
    }
    double slot = (busy + spare) * fmax(pacer_stretch(pacer), 1);
    pacer->next = (Cluster){later(0, delay), count, later(0, slot / count) - cost->stop_time};
    pacer->lead = (Nanoseconds)g_rand_double_range(pacer->random, LINK_RHYTHM, 2 * LINK_RHYTHM);
    pacer->has_next = true;
}

/* Keeps rate and budget even where the probe's delays are shorter than it was told. */
static Nanoseconds earliest_start(const Pacer *pacer, const SampleCost *cost)
{
    double advance = fmax(LONGEST_ADVANCE, MOST_SLOTS_IN_ADVANCE * wanted_interval(pacer, cost));
    return MAX(pacer->rate_due, pacer->budget_due) - later(0, advance);
}

Nanoseconds pacer_due(Pacer *pacer, const SampleCost *cost)
{
    if (is_flat_out(pacer, cost, pacer->plan_end))
        return earliest_start(pacer, cost);
    if (!pacer->has_next)
        draw_next(pacer, cost, pacer->plan_end, SHORTEST_SLOT);
    /* A short delay is left to the probe whole, so that its burst can follow the last at once. */
    Nanoseconds wait = pacer->next.delay - pacer->lead;
    return MAX(earliest_start(pacer, cost), wait > 0 ? pacer->plan_end + wait : 0);
}

Nanoseconds pacer_lateness(const Pacer *pacer, Nanoseconds start)
{
    return start - pacer->plan_end - (pacer->has_next ? pacer->next.delay : 0);
}

static void book(Pacer *pacer, const SampleCost *cost, unsigned count)
{
    pacer->rate_due = later(pacer->rate_due, count * rate_interval(pacer));
    pacer->budget_due = later(pacer->budget_due, count * budget_interval(pacer, cost));
}

static unsigned most_samples(const Pacer *pacer, const SampleCost *cost)
{
    /* The link's speed is known only for the sizes that have been tried. */
    return MIN(4 * pacer->proven_count + 64, cost->max_samples ?: LARGEST_BURST);
}

/* Both return the planned length of the burst, and add its samples to *count. */

static Nanoseconds plan_flat_out(Pacer *pacer, const SampleCost *cost, Window window,
                                 GArray *clusters, unsigned *count)
{
    double each = (double)cost->wire_time * pacer_stretch(pacer);
    /* The ends of bursts of one size could keep step with the firmware. */
    double most = most_samples(pacer, cost) * g_rand_double_range(pacer->random, 0.75, 1);
    *count = (unsigned)fmax(fmin(ceil((double)window.span / each), most), 1);
    g_array_append_vals(clusters, &(Cluster){0, *count, (Nanoseconds)each}, 1);
    book(pacer, cost, *count);
    pacer->has_next = false;
    return (Nanoseconds)(*count * each);
}

static Nanoseconds plan_slots(Pacer *pacer, const SampleCost *cost, Window window, GArray *clusters,
                              unsigned *count)
{
    /* Cores that take turns of one length would keep step with periodic firmware. */
    double turn = cost->reads_context ? g_rand_double_range(pacer->random, 1, 4) : 1;
    Nanoseconds shortest_slot = MAX(later(0, turn * (double)window.shared_slot), SHORTEST_SLOT);
    if (!pacer->has_next)
        draw_next(pacer, cost, window.start, shortest_slot);
    /* A cluster that is overdue still gets a random delay, so that it does not lock to the link. */
    pacer->next.delay -= MAX(window.start - pacer->plan_end, 0);
    if (pacer->next.delay < 0)
        pacer->next.delay = (Nanoseconds)(g_rand_double(pacer->random) *
                                          (double)(cost->frame ?: cost->wire_time / 2));

    double stretch = fmax(pacer_stretch(pacer), 1);
    Nanoseconds span = (Nanoseconds)((double)MIN(window.span, LONGEST_PACED_SPAN) / stretch);
    Nanoseconds longest_delay = cost->host_decides && !window.fill ? LONGEST_TRUSTED_DELAY : span;
    Nanoseconds length = 0;
    bool allowed = window.start >= earliest_start(pacer, cost);
    while (allowed && *count < most_samples(pacer, cost) && !(window.shared_slot && *count)) {
        Cluster cluster = pacer->next;
        /* The next burst could not start in time for a cluster that comes so soon after this one.
         */
        bool imminent = length == 0 && cluster.delay <= span + pacer->lead;
        if (!imminent && (length + cluster.delay >= span || cluster.delay > longest_delay))
            break;
        g_array_append_val(clusters, cluster);
        *count += cluster.count;
        length += cluster.delay + cluster.count * cost->wire_time;
        book(pacer, cost, cluster.count);
        draw_next(pacer, cost, window.start + length, shortest_slot);
    }
    Nanoseconds rest = window.fill ? MIN(span - length, pacer->next.delay) : 0;
    if (rest > 0) {
        g_array_append_vals(clusters, &(Cluster){.delay = rest}, 1);
        pacer->next.delay -= rest;
        length += rest;
    }
    return (Nanoseconds)((double)length * stretch);
}

GArray *pacer_plan(Pacer *pacer, const SampleCost *cost, Window window)
{
    /* Samples that the link was too slow for are made up only as far as a correction reaches. */
    Nanoseconds oldest = window.start - later(0, correction_time(wanted_interval(pacer, cost)));
    pacer->rate_due = MAX(pacer->rate_due, oldest);
    pacer->budget_due = MAX(pacer->budget_due, oldest);

    GArray *clusters = g_array_new(false, false, sizeof(Cluster));
    unsigned count = 0;
    Nanoseconds length = (is_flat_out(pacer, cost, window.start) ? plan_flat_out : plan_slots)(
        pacer, cost, window, clusters, &count);
    pacer->plan_end = window.start + length;
    pacer->proven_count = MAX(count, pacer->proven_count - pacer->proven_count / 8);
    return clusters;
}
