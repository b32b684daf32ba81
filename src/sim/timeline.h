/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Simulated time. The wire moves it forward; cores catch up with it when somebody looks. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Picoseconds, so that clock periods add up without drift. Enough for 106 days. */
typedef int64_t SimTime;

#define NANOSECOND INT64_C(1000)
#define MICROSECOND (1000 * NANOSECOND)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

typedef struct {
    SimTime now;      /* may be ahead of the wall clock: a request is carried out on arrival */
    bool lockstep;    /* only the wire and the link model move `now`, never the wall clock */
    int64_t epoch_us; /* the monotonic clock's reading at time 0 */
} Timeline;

/* Real time since the start. */
static inline SimTime timeline_wall(const Timeline *timeline)
{
    return (g_get_monotonic_time() - timeline->epoch_us) * MICROSECOND;
}

/* Never goes back. */
static inline void timeline_reach(Timeline *timeline, SimTime instant)
{
    timeline->now = MAX(timeline->now, instant);
}

static inline double time_in_seconds(SimTime time)
{
    return (double)time / SECOND;
}
