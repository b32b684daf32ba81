/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/cmsis_dap/pacing.h"

/* Samples a fixed number of clocks apart can resonate with a loop, so their phase is shifted. */
#define SAMPLES_PER_SHIFT 512

/* A packet has one transfer more than it has samples, so it still outlasts a frame at the least. */
#define LEAST_STRETCH (-0.06)
#define STRETCH_RANGE_WHEN_BUSY 0.08
#define STRETCH_RANGE_WHEN_WAITING 0.12

/* With fewer packets, the probe waits for a frame to bring the next one. */
#define PACKETS_TO_STAY_BUSY 3

/* As many as leave room for the samples in the smallest request. */
#define MOST_IDLE_TRANSFERS 16

static double draw(Strata *strata)
{
    if (strata->left == 0) {
        for (unsigned i = 0; i < STRATA; i++)
            strata->order[i] = i;
        strata->left = STRATA;
    }
    unsigned index = g_random_int_range(0, strata->left);
    unsigned stratum = strata->order[index];
    strata->order[index] = strata->order[--strata->left];
    return (stratum + g_random_double()) / STRATA;
}

static unsigned samples_per_packet(const Channel *channel)
{
    return MIN(channel->packet_size / sizeof(uint32_t) - 1, UINT8_MAX);
}

static bool is_time_to_shift(Pacing *pacing, const Channel *channel)
{
    pacing->samples += samples_per_packet(channel);
    if (pacing->samples < SAMPLES_PER_SHIFT)
        return false;
    pacing->samples = 0;
    return true;
}

/*
 * The clock at which a packet's samples span a frame. The wire is then slower than the link, and
 * never rests; and where it does, each packet has still seen every part of the frame.
 */
static double spanning_clock(const Pacing *pacing, const Channel *channel, unsigned clocks)
{
    double hz = samples_per_packet(channel) * clocks / to_seconds(channel->link->frame);
    return hz / (1 + pacing->stretch);
}

Prelude pacing_next(Pacing *pacing, const Channel *channel, unsigned clock_hz, unsigned clocks)
{
    Prelude prelude = {.clock_hz = clock_hz};
    Nanoseconds frame = channel->link->frame;
    bool shifts = is_time_to_shift(pacing, channel);
    bool waits_for_frames = frame && channel->packet_count < PACKETS_TO_STAY_BUSY;

    /* A quick burst anywhere in the frame mostly ends in time for the next, as a slow one cannot.
     */
    if (waits_for_frames && channel->can_bundle) {
        prelude.delay = (Nanoseconds)(draw(&pacing->offsets) * frame);
        return prelude;
    }
    if (waits_for_frames)
        prelude.idle_transfers = (unsigned)(draw(&pacing->offsets) * MOST_IDLE_TRANSFERS);
    if (frame && spanning_clock(pacing, channel, clocks) < clock_hz) {
        double range = waits_for_frames ? STRETCH_RANGE_WHEN_WAITING : STRETCH_RANGE_WHEN_BUSY;
        if (shifts)
            pacing->stretch = LEAST_STRETCH + draw(&pacing->stretches) * range;
        prelude.clock_hz = (unsigned)MIN(spanning_clock(pacing, channel, clocks), clock_hz);
    } else if (shifts) {
        prelude.delay = (Nanoseconds)(draw(&pacing->offsets) * clocks * SECOND / clock_hz);
    }
    return prelude;
}
