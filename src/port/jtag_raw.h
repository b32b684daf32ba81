/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Scans that start and end in any stable state, as scripts for JTAG routers need. These functions
 * only append cycles; each takes the state that the chain is in and updates it.
 */
#pragma once

#include "port/jtag.h"

typedef enum {
    TAP_IDLE,
    TAP_RESET,
    TAP_DR_SELECT,
    TAP_DR_CAPTURE,
    TAP_DR_SHIFT,
    TAP_DR_EXIT1,
    TAP_DR_PAUSE,
    TAP_DR_EXIT2,
    TAP_DR_UPDATE,
    TAP_IR_SELECT,
    TAP_IR_CAPTURE,
    TAP_IR_SHIFT,
    TAP_IR_EXIT1,
    TAP_IR_PAUSE,
    TAP_IR_EXIT2,
    TAP_IR_UPDATE,
    TAP_STATE_COUNT,
} TapState;

/* By the names of SVF, in any case. */
bool tap_state_parse(const char *name, TapState *state, GError **error);

/* Whether the chain can rest there without shifting. */
bool tap_state_is_stable(TapState state);

/* One cycle. Fails, and appends nothing, if `next` is not one step away. */
bool jtag_raw_step(Clocks *clocks, TapState *state, TapState next, GError **error);

/* Takes the shortest way. */
void jtag_raw_move(Clocks *clocks, TapState *state, TapState goal);

/*
 * Shifts `bits`, which has the flags of one cycle for each, in TAP_IR_SHIFT or TAP_DR_SHIFT, and
 * goes on to `end`. Returns where the first bit is captured.
 */
size_t jtag_raw_scan(Clocks *clocks, TapState *state, TapState shift, const Clocks *bits,
                     TapState end);
