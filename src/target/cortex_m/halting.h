/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source that halts a Cortex-M. */
#pragma once

#include "target/cortex_m/core.h"

typedef struct {
    Source source;
    Nanoseconds transfer_time;
    bool traps_armed;
    unsigned prompt_samples, probation;
    bool may_have_left_halted;

    /* With an inspector. */
    Nanoseconds round_trip;
    bool unsettled;
} Halting;

/* inspecting.c: what differs with an inspector. It submits nothing ahead. */
bool cortex_m_settle_for_inspector(Halting *halting, GError **error);
bool cortex_m_collect_inspected(Halting *halting, Burst *burst, GError **error);
