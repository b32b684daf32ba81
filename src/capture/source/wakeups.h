/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A halt ends WFI. Firmware that works after each wake-up, as a superloop does, then does work that
 * it would not have done, and the next sample must not see that. So once a halt has woken the core,
 * every sample is followed by a quiet time. Its length follows checks, made halfway through it, of
 * whether the core is asleep again. It follows all samples alike, or it would skew the load.
 */
#pragma once

#include "capture/sample.h"
#include "symbol/symbols.h"

/* What has been seen since the quiet time last changed. */
typedef struct {
    unsigned samples, wakeups;
    unsigned checks, awake; /* of those that followed a wake-up */
} CheckTally;

typedef struct {
    const Symbols *symbols;
    bool core_tells; /* of its sleep; otherwise only a PC at a WFI shows it */

    Nanoseconds quiet_time; /* 0 until a halt has woken the core */
    CheckTally tally;
    bool woke; /* the last sample did */

    /* Of the samples that the core said were asleep. */
    uint64_t asleep_at_wfi, asleep_elsewhere;
    uint64_t sleep_pc; /* the last WFI */
} Wakeups;

/* Also makes `asleep`, which the core has told just before the halt, agree with the PC. */
void wakeups_note_sample(Wakeups *wakeups, Sample *sample);

/* Whether a check that halts the core found it asleep. */
bool wakeups_pc_sleeps(const Wakeups *wakeups, uint64_t pc);

/* `quiet_time` is the one that the check was planned with. */
void wakeups_note_check(Wakeups *wakeups, Nanoseconds quiet_time, bool asleep);

/* How long the firmware works after a wake-up, roughly. */
Nanoseconds wakeups_extra_work(const Wakeups *wakeups);
