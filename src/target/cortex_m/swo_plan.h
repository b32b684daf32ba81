/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Picks the baud rate of SWO, and how often the DWT is to sample. */
#pragma once

#include "target/cortex_m/core.h"

typedef struct {
    unsigned divisor, baud;   /* of the trace clock; as the probe receives it */
    uint32_t period, variant; /* CYCTAP and POSTPRESET: the usual ones, and others for a change */
    double rate;              /* samples a second that the core sends */
    double kept;              /* the share of them that is wanted */
} SwoPlan;

/* The share of the time that the variant is in force. */
#define SWO_VARIANT_SHARE 0.25

/* Opens the probe's receiver, which stays open even on failure. CYCCNT must be on. */
bool swo_plan_make(CortexM *core, const TraceRequest *request, SwoPlan *plan, GError **error);
