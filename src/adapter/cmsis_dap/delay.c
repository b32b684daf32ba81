/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * DAP_Delay. Firmware counts turns of a loop and often misjudges their length: a Debug Probe waits
 * three times as long as asked, and DAPLink on a Cortex-M0 a third longer.
 */
#include "adapter/cmsis_dap/probe.h"
#include "base/bytes.h"

/* HID rounds each timing to frames, so a trial spans many, and timings may differ by one. */
#define FRAMES_IN_TRIAL 24
#define MOST_TRIALS 10
#define AGREEING_TRIALS 3
#define SMALLEST_SCALE 1.1 /* less is within what rounding explains */

/* Without frames only a gross error matters: a burst that overruns by more passes for a stall. */
#define BULK_JITTER (250 * MICROSECOND)
#define SMALLEST_BULK_SCALE 1.5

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

/* A busy host only adds time, and by varying amounts, so the quickest timing counts if it repeats.
 */
bool probe_calibrate_delay(Probe *probe, GError **error)
{
    Nanoseconds frame = probe->channel->link->frame, jitter = frame ?: BULK_JITTER;
    Nanoseconds trial = FRAMES_IN_TRIAL * jitter;
    Nanoseconds round_trip = INT64_MAX, quickest = INT64_MAX;
    for (unsigned i = 0, agreeing = 0; i < MOST_TRIALS; i++) {
        Nanoseconds empty, took;
        if (!time_delay(probe, MICROSECOND, &empty, error) ||
            !time_delay(probe, trial, &took, error))
            return false;
        if (took < quickest - jitter)
            agreeing = 0;
        round_trip = MIN(round_trip, empty);
        quickest = MIN(quickest, took);
        agreeing += took <= quickest + jitter;

        double scale = (double)(quickest - round_trip) / (double)trial;
        if (scale < (frame ? SMALLEST_SCALE : SMALLEST_BULK_SCALE))
            break;
        if (agreeing == AGREEING_TRIALS) {
            g_debug("CMSIS-DAP: delays last %.2f times as long as asked", scale);
            probe->delay_scale = scale;
            break;
        }
    }
    return true;
}
