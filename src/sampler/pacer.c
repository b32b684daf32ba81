/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sampler/pacer.h"

#include <math.h>

/* A long burst wastes least; a short one lets a command, or a stop, come between. */
#define FIRST_SPAN (2 * MILLISECOND)
#define LONGEST_SPAN (50 * MILLISECOND)
#define LARGEST_BURST 32768

/* How far behind the books may fall and still be made up for. */
#define LONGEST_ARREARS (4 * LONGEST_SPAN)

/* Stop times are estimates, and a capture may end in the middle of a burst. */
#define BUDGET_MARGIN 0.96

/* Any link's rhythm divides this, so a pause of up to this long leaves no trace of it. */
#define LINK_RHYTHM MILLISECOND

/* At high rates a pause for each sample would cost more than the sample. */
#define SHORTEST_CLUSTER_PERIOD (250 * MICROSECOND)

/* Neighbours in a cluster share a reading of the watched words. */
#define WATCHED_CLUSTER 8

/* How an opening burst follows the length of the passes. */
#define OPENING_MARGIN 1.25
#define OPENING_DECAY 0.8

#define FULLEST 0.9
#define FILL_STEP 1.1

void pacer_init(Pacer *pacer, const Source *source, double rate, double budget_percent)
{
    *pacer = (Pacer){.source = source,
                     .random = g_rand_new(),
                     .rate = rate,
                     .budget = BUDGET_MARGIN * budget_percent / 100,
                     .span = FIRST_SPAN,
                     .recent_time = (double)source->sample_time,
                     .recent_count = 1,
                     .opening_count = INFINITY,
                     .stretch = INFINITY,
                     .fill = FULLEST};
    pacer->slot_offset = g_rand_double(pacer->random);
}

void pacer_clear(Pacer *pacer)
{
    g_rand_free(pacer->random);
}

void pacer_restart(Pacer *pacer)
{
    pacer->span = FIRST_SPAN;
}

void pacer_skip_to(Pacer *pacer, Nanoseconds now)
{
    pacer->rate_due = MAX(pacer->rate_due, now);
    pacer->budget_due = MAX(pacer->budget_due, now);
}

void pacer_start_afresh(Pacer *pacer, Nanoseconds now)
{
    pacer->rate_due = pacer->budget_due = now;
    pacer->slot_offset = g_rand_double(pacer->random);
    pacer_restart(pacer);
}

static double rate_interval(const Pacer *pacer)
{
    return pacer->rate > 0 ? SECOND / pacer->rate : 0;
}

/* The time between samples that rate and budget ask for; 0 if they ask for nothing. */
static double wanted_interval(const Pacer *pacer)
{
    return fmax(rate_interval(pacer), (double)pacer->source->stop_time / pacer->budget);
}

/* What a sample took lately, with its pause. A short burst, mostly overhead, weighs little. */
static double cost(const Pacer *pacer)
{
    return pacer->recent_time / pacer->recent_count;
}

double pacer_interval(const Pacer *pacer)
{
    return fmax(wanted_interval(pacer), cost(pacer));
}

/* Saturates: a tiny rate or budget can put the next sample beyond the range of the clock. */
static Nanoseconds later(Nanoseconds instant, double duration)
{
    return (Nanoseconds)fmin((double)instant + duration, (double)(INT64_MAX / 2));
}

/* Such samples wait on the host, each for a random instant within its own slot of time. */
static bool takes_lone_samples(const Pacer *pacer)
{
    return pacer->source->one_by_one || wanted_interval(pacer) > (double)LONGEST_SPAN / 4;
}

Nanoseconds pacer_due(const Pacer *pacer)
{
    Nanoseconds due = MAX(pacer->rate_due, pacer->budget_due);
    return takes_lone_samples(pacer) ? later(due, pacer->slot_offset * wanted_interval(pacer))
                                     : due;
}

static Nanoseconds random_pause(Pacer *pacer, double longest)
{
    return (Nanoseconds)(g_rand_double(pacer->random) * longest);
}

static unsigned cluster_size(const Source *source, double interval)
{
    if (!source->watched)
        return (unsigned)ceil(fmax(SHORTEST_CLUSTER_PERIOD, (double)source->frame) / interval);
    return source->frame || interval > SHORTEST_CLUSTER_PERIOD ? 1 : WATCHED_CLUSTER;
}

static void spread(Pacer *pacer, Burst *burst, unsigned count)
{
    const Source *source = pacer->source;
    /* Samples that take many transfers are few to a packet, so they would show the link's rhythm.
     */
    bool halts = source->stop_time > 0, sparse = halts || source->watched;
    double interval = wanted_interval(pacer), frame = (double)source->frame;
    double spare = pacer->fill * interval - (double)source->sample_time;
    if (!sparse && spare <= 0) {
        burst_plan(burst, 0, count);
        return;
    }
    unsigned size = halts ? 1 : cluster_size(source, interval);
    /* Halts must never follow each other at a fixed distance, whatever that costs. */
    double longest = fmax(2 * spare * size, sparse ? (double)source->sample_time / 2 : 0);
    if (frame > 0) /* a packet may start with a frame; only whole frames of doubt hide that */
        longest = fmax(1, floor(longest / frame)) * frame;

    /* From a moment that has nothing to do with the pauses, the wait for the next sample is like
     * the shorter of two. With that a region's start is sampled as densely as the rest. */
    Nanoseconds pause = random_pause(pacer, longest), other = random_pause(pacer, longest);
    pause = burst->resumes_core ? MIN(pause, other) : pause + random_pause(pacer, LINK_RHYTHM);
    for (unsigned left = count; left > 0; pause = random_pause(pacer, longest)) {
        unsigned part = MIN(size, left);
        burst_plan(burst, pause, part);
        left -= part;
    }
}

static unsigned largest_burst(const Pacer *pacer)
{
    return pacer->source->largest_burst ?: LARGEST_BURST;
}

static unsigned burst_size(Pacer *pacer, Nanoseconds time_left)
{
    double span = (double)pacer->span * g_rand_double_range(pacer->random, 0.75, 1);
    /* Rounding the time left down would leave room for another burst, of one sample. */
    double count =
        fmin(span / pacer_interval(pacer), ceil((double)time_left / pacer_interval(pacer)));
    /* The cost is known only for the sizes that have been tried. */
    unsigned limit = MIN(4 * pacer->proven_count + 64, largest_burst(pacer));
    return (unsigned)CLAMP(count, 1, limit);
}

/*
 * The gap after a burst would hide the same part of every pass, so the opening one outlasts the
 * pass. Between halts there are such gaps anyway, at random.
 */
static unsigned opening_size(Pacer *pacer)
{
    if (pacer->source->stop_time > 0)
        return MAX(burst_size(pacer, LONGEST_SPAN), 2);
    double span = (double)LONGEST_SPAN * g_rand_double_range(pacer->random, 0.75, 1);
    double count = fmin(pacer->opening_count, span / pacer_interval(pacer));
    return (unsigned)CLAMP(count, 2, largest_burst(pacer));
}

static void note_opening(Pacer *pacer, const Burst *burst)
{
    bool outlasted_pass = burst->running_share < 1;
    pacer->opening_count = outlasted_pass ? fmax(OPENING_MARGIN * (burst->samples->len + 1),
                                                 OPENING_DECAY * burst->count)
                                          : 2.0 * burst->count;
}

static Burst *book(Pacer *pacer, Burst *burst, Nanoseconds now)
{
    burst->expected_stop = burst->count * pacer->source->stop_time;

    pacer_skip_to(pacer, now - MAX(LONGEST_ARREARS, later(0, 2 * wanted_interval(pacer))));
    pacer->rate_due = later(pacer->rate_due, burst->count * rate_interval(pacer));
    pacer->budget_due = later(pacer->budget_due, (double)burst->expected_stop / pacer->budget);
    pacer->in_flight += burst->count;
    pacer->span = MIN(2 * pacer->span, LONGEST_SPAN);
    pacer->proven_count = MAX(burst->count, pacer->proven_count / 2);
    return burst;
}

Burst *pacer_plan(Pacer *pacer, Nanoseconds now, Nanoseconds end)
{
    Nanoseconds due = pacer_due(pacer), start = later(now, pacer->in_flight * cost(pacer));
    if (now < due || start >= end)
        return NULL;

    Burst *burst = burst_new();
    if (takes_lone_samples(pacer)) {
        burst_plan(burst, random_pause(pacer, LINK_RHYTHM), 1);
        pacer->slot_offset = g_rand_double(pacer->random);
    } else {
        bool late = now - due > pacer->span / 2;
        pacer->fill = CLAMP(pacer->fill * (late ? 1 / FILL_STEP : FILL_STEP), 0.01, FULLEST);
        spread(pacer, burst, burst_size(pacer, end - start));
    }
    return book(pacer, burst, now);
}

Burst *pacer_plan_opening(Pacer *pacer)
{
    if (!pacer->source->can_resume || takes_lone_samples(pacer))
        return NULL;
    Burst *burst = burst_new();
    burst->resumes_core = true;
    spread(pacer, burst, opening_size(pacer));
    return book(pacer, burst, clock_now());
}

/* On the wire, up to the end of sample number `count`. */
static double planned_time(const Pacer *pacer, const Burst *burst, unsigned count)
{
    double time = (double)count * (double)pacer->source->sample_time;
    for (unsigned i = 0, before = 0; i < burst->clusters->len && before < count; i++) {
        time += (double)burst_cluster(burst, i)->pause;
        before += burst_cluster(burst, i)->count;
    }
    return time;
}

/* The longest opening, which is the first, tells best how the link compares with the plan. */
double pacer_time_pass(Pacer *pacer, const Burst *opening, Nanoseconds duration)
{
    double stretch = (double)duration / planned_time(pacer, opening, opening->count);
    pacer->stretch = CLAMP(stretch, 1, pacer->stretch);
    return pacer->stretch * planned_time(pacer, opening, opening->samples->len);
}

void pacer_note(Pacer *pacer, const Burst *burst, Nanoseconds duration)
{
    if (burst->count == 0)
        return;
    pacer->in_flight -= burst->count;
    pacer->budget_due =
        later(pacer->budget_due, (double)(burst->stopped - burst->expected_stop) / pacer->budget);
    pacer->recent_time = pacer->recent_time / 2 + (double)duration;
    pacer->recent_count = pacer->recent_count / 2 + burst->count;
    if (burst->resumes_core)
        note_opening(pacer, burst);
}
