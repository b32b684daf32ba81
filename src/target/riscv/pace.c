/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/riscv/pace.h"

#include "target/riscv/debug_registers.h"

#define TIMING_ACCESSES 256
#define TIMING_TRIES 3

/* Two of a sample's three packets start in its halt. The margin is for the budget's sake. */
#define WAITS_IN_HALT 0.8

static bool time_reads(Dmi *dmi, unsigned count, Nanoseconds *shortest, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    for (unsigned i = 0; i < count; i++)
        batch_read(batch, DM_STATUS);
    *shortest = INT64_MAX;
    for (unsigned i = 0; i < TIMING_TRIES; i++) {
        Nanoseconds start = clock_now();
        if (!dmi_run(dmi, batch, error))
            return false;
        *shortest = MIN(*shortest, clock_now() - start);
    }
    return true;
}

/* The difference between a long batch and a short one is free of the round trip. */
bool pace_measure(Pace *pace, Dmi *dmi, GError **error)
{
    Nanoseconds one, many;
    if (!time_reads(dmi, 1, &one, error) || !time_reads(dmi, 1 + TIMING_ACCESSES, &many, error))
        return false;
    double measured = (double)(many - one) / TIMING_ACCESSES / dmi_access_cycles(dmi);
    *pace = (Pace){.fastest = (double)SECOND / dmi_adapter(dmi)->clock_hz, .round_trip = one};
    pace->recent = pace->slowest = MAX(measured, pace->fastest);
    return true;
}

void pace_note_submit(Pace *pace)
{
    pace->submit_times[pace->submitted++ % PACE_MOST_IN_FLIGHT] = clock_now();
}

double pace_note_collect(Pace *pace, const Burst *burst, unsigned halted, unsigned around)
{
    Nanoseconds submitted = pace->submit_times[pace->collected++ % PACE_MOST_IN_FLIGHT];
    Nanoseconds start = MAX(submitted + pace->round_trip, pace->last_collect);
    pace->last_collect = clock_now();
    if (burst->count == 0)
        return pace->recent;

    Nanoseconds scanning = pace->last_collect - start;
    for (unsigned i = 0; i < burst->clusters->len; i++)
        scanning -= burst_cluster(burst, i)->pause;
    double waits = (double)scanning / burst->count - (halted + around) * pace->fastest;
    double cycle_time =
        CLAMP(pace->fastest + WAITS_IN_HALT * waits / halted, pace->fastest, pace->slowest);
    pace->recent = (pace->recent + cycle_time) / 2;
    return cycle_time;
}
