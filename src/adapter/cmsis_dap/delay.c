/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * DAP_Delay. Firmware counts turns of a loop and often misjudges their length: a Debug Probe waits
 * three times as long as asked, and DAPLink on a Cortex-M0 a third longer.
 */
#include "adapter/cmsis_dap/probe.h"
#include "base/bytes.h"

#include <math.h>

/* Long beside the jitter of a round trip, and beside a frame, to which HID rounds each timing. */
#define SHORTEST_TRIAL (8 * MILLISECOND)
#define FRAMES_IN_TRIAL 24
#define MOST_TRIALS 5
#define TOLERANCE 0.05
#define LARGEST_SCALE 5

void probe_add_delay(Probe *probe, Nanoseconds duration)
{
    int64_t microseconds = (int64_t)((double)duration / probe->delay_scale) / MICROSECOND;
    for (int64_t left = microseconds; left > 0; left -= UINT16_MAX) {
        uint8_t request[DAP_DELAY_SIZE] = {DAP_DELAY};
        store_le(request + 1, 2, MIN(left, UINT16_MAX));
        channel_add_simple(probe->channel, request, sizeof request);
    }
}

static bool time_delay(Probe *probe, Nanoseconds duration, Nanoseconds *took, GError **error)
{
    Nanoseconds start = clock_now();
    channel_begin(probe->channel, NULL);
    probe_add_delay(probe, duration);
    channel_submit(probe->channel);
    bool done = probe_collect(probe, error);
    *took = clock_now() - start;
    return done;
}

/* A busy host only adds time, and by varying amounts, so a long delay counts when it repeats. */
bool probe_calibrate_delay(Probe *probe, GError **error)
{
    Nanoseconds trial = MAX(SHORTEST_TRIAL, FRAMES_IN_TRIAL * probe->channel->link->frame);
    Nanoseconds round_trip = INT64_MAX, quickest = INT64_MAX;
    for (unsigned i = 0; i < MOST_TRIALS; i++) {
        Nanoseconds empty, took;
        if (!time_delay(probe, MICROSECOND, &empty, error) ||
            !time_delay(probe, trial, &took, error))
            return false;
        bool repeats = fabs((double)took - (double)quickest) <= TOLERANCE * (double)trial;
        round_trip = MIN(round_trip, empty);
        quickest = MIN(quickest, took);
        double scale = (double)(quickest - round_trip) / (double)trial;
        if (scale <= 1 + 2 * TOLERANCE)
            break;
        if (repeats && scale <= LARGEST_SCALE) {
            g_debug("CMSIS-DAP: delays last %.2f times as long as asked", scale);
            probe->delay_scale = scale;
            break;
        }
    }
    return true;
}
