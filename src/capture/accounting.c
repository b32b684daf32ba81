/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/accounting.h"

#include <math.h>

/*
 * The difference between run time and weights is shared among at least this many samples, and this
 * much time. Otherwise a sample's weight would depend on how many others happened to fall into its
 * burst, and on how promptly the host collected it.
 */
#define CORRECTION_SAMPLES 16
#define CORRECTION_TIME (100 * MILLISECOND)

/* A sample never loses all its weight to a correction. */
#define LEAST_SCALE 0.01

void accounting_add_gap(Accounting *accounting, Nanoseconds end, GapCause cause)
{
    Nanoseconds start = accounting->booked;
    if (start == 0 || end <= start)
        return;
    feed_send(accounting->feed, (Event){EVENT_GAP, accounting->core, .gap = {start, end, cause}});
    accounting->booked = end;
    if (cause == GAP_HOST || cause == GAP_LINK)
        accounting->ran += end - start;
    /* The counter stops in a halt. In any other gap it counts cycles that no sample stands for. */
    if (cause == GAP_HALTED || cause == GAP_SEMIHOSTING)
        return;
    accounting->breaks += cause != GAP_OUTSIDE;
    accounting_forget_cycles(accounting);
}

Nanoseconds samples_weight(const GArray *samples)
{
    Nanoseconds weight = 0;
    for (unsigned i = 0; i < samples->len; i++)
        weight += g_array_index(samples, Sample, i).weight;
    return weight;
}

static void weigh(Accounting *accounting, GArray *samples)
{
    double planned = fmax((double)samples_weight(samples), 1), count = samples->len;
    double share = fmin(fmin(count / CORRECTION_SAMPLES, planned / CORRECTION_TIME), 1);
    double correction = share * (accounting->unweighted - planned);
    double scale = fmax(1 + correction / planned, LEAST_SCALE);
    for (unsigned i = 0; i < samples->len; i++) {
        Sample *sample = &g_array_index(samples, Sample, i);
        sample->weight = MAX((Nanoseconds)((double)sample->weight * scale), 1);
        accounting->unweighted -= (double)sample->weight;
    }
}

void accounting_add_run(Accounting *accounting, Run run, GArray *samples)
{
    run.start = accounting->booked;
    run.end = accounting->booked = run.start ? MAX(run.end, run.start) : 0;
    run.stopped = MIN(run.stopped, run.end - run.start);
    run.unsampled = MIN(run.unsampled, run_time(&run));
    accounting->ran += run_time(&run);
    accounting->unweighted += (double)(run_time(&run) - run.unsampled);
    if (samples && samples->len > 0) {
        weigh(accounting, samples);
        run.samples = &g_array_index(samples, Sample, 0);
        run.count = samples->len;
    }
    feed_send(accounting->feed, (Event){EVENT_RUN, accounting->core, .run = run});
}

void accounting_add_cycles(Accounting *accounting, uint32_t counter)
{
    uint32_t step = counter - accounting->counter;
    if (accounting->has_counter)
        feed_send(accounting->feed,
                  (Event){EVENT_CYCLES, accounting->core,
                          .cycles = {step, accounting->ran - accounting->ran_at_counter,
                                     .went_back = step > INT32_MAX}});
    accounting->has_counter = true;
    accounting->counter = counter;
    accounting->ran_at_counter = accounting->ran;
}

void accounting_forget_cycles(Accounting *accounting)
{
    accounting->has_counter = false;
}
