/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Single accesses to a debug port, by SWD or JTAG, as a probe's firmware makes them. */
#pragma once

#include "sim/wire.h"

enum {
    DP_MASTER_MAX_TAPS = 8,
    REQUEST_RDBUFF = REQUEST_READ | 0xc,
};

typedef enum {
    DP_MASTER_OFF,
    DP_MASTER_SWD,
    DP_MASTER_JTAG,
} DpMasterMode;

typedef struct {
    Wire *wire;
    DpMasterMode mode;
    SwdFraming framing;
    unsigned idle_clocks; /* after each access */
    unsigned wait_retries;

    unsigned tap_count; /* TAP 0 is next to TDO */
    uint8_t ir_lengths[DP_MASTER_MAX_TAPS];
    unsigned tap;
    unsigned instruction; /* what `tap` is known to hold, or 0 */
} DpMaster;

/* Whether a read's result comes with the next access, instead of its own. */
bool dp_master_is_posted(const DpMaster *master, unsigned request);

/* Repeats the access after WAIT. JTAG's answers are translated to SWD's. */
Ack dp_master_access(DpMaster *master, unsigned request, uint32_t *data);

void dp_master_write_abort(DpMaster *master, uint32_t value);

/* JTAG only. */
uint32_t dp_master_read_idcode(DpMaster *master);
