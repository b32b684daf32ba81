/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Faults that are in force. The parts that they affect look here. */
#pragma once

#include "sim/timeline.h"

typedef struct {
    /* How many more times each is to happen. */
    uint64_t waits, bus_errors, parity_errors, unanswered;

    SimTime bus_delay, halt_delay, register_delay;
    bool locked;
    bool secure_debug_forbidden;                          /* SPIDEN is low */
    bool memory_sleeps;                                   /* with the first core */
    uint32_t unavailable_harts;                           /* a bit for each */
    bool core_off, halting_forbidden, sampling_forbidden; /* of the first core */
} Faults;

/* Uses up one, if any is left. */
static inline bool fault_strikes(uint64_t *remaining)
{
    if (*remaining == 0)
        return false;
    --*remaining;
    return true;
}
