/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When a packet's samples are taken. Left alone, a HID probe takes them all at the start of a USB
 * frame, and so always sees the same part of firmware that runs on a 1 kHz tick.
 */
#pragma once

#include "adapter/cmsis_dap/channel.h"

#define STRATA 16

/* Random fractions that come once from each of STRATA equal ranges before any range repeats. */
typedef struct {
    uint8_t order[STRATA];
    unsigned left;
} Strata;

typedef struct {
    unsigned samples; /* since the last shift of phase */
    double stretch;   /* of the time between samples */
    Strata stretches, offsets;
} Pacing;

/* What goes before the samples of one packet. */
typedef struct {
    unsigned clock_hz;
    Nanoseconds delay;
    unsigned idle_transfers;
} Prelude;

/* For the next packet, on a wire that may run at `clock_hz` and needs `clocks` for a sample. */
Prelude pacing_next(Pacing *pacing, const Channel *channel, unsigned clock_hz, unsigned clocks);
