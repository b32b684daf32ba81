/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How long a JTAG cycle takes in a blind burst, from which the stop time follows. A sample may span
 * several of the probe's packets. In a dense burst the probe then waits for them in mid-halt, and
 * in a sparse one they arrive during the pauses. So each burst is timed.
 */
#pragma once

#include "port/dmi.h"
#include "target/source.h"

#define PACE_MOST_IN_FLIGHT 8

typedef struct {
    /* Nanoseconds for a cycle: by the clock, in a batch without pauses, and in the last bursts. */
    double fastest, slowest, recent;
    Nanoseconds round_trip;

    Nanoseconds submit_times[PACE_MOST_IN_FLIGHT], last_collect;
    unsigned submitted, collected;
} Pace;

bool pace_measure(Pace *pace, Dmi *dmi, GError **error);

void pace_note_submit(Pace *pace);

/*
 * Returns the time for a cycle within the burst's halts. The counts are the cycles of one sample,
 * in its halt and around it.
 */
double pace_note_collect(Pace *pace, const Burst *burst, unsigned halted, unsigned around);
