/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Addresses in a batch of debug-port transfers: 0, 4, 8 or 12, plus TRANSFER_AP for the access port
 * and bank that DP_SELECT names. Reads are not posted at this level: each yields its own value.
 */
#pragma once

enum {
    TRANSFER_AP = 1 << 0,

    DP_IDR = 0x0,   /* read */
    DP_ABORT = 0x0, /* write */
    DP_CTRL_STAT = 0x4,
    DP_SELECT = 0x8,
    DP_RDBUFF = 0xC,    /* read */
    DP_TARGETSEL = 0xC, /* write */
};

/* Request, acknowledgement, data, parity and two turnarounds. */
#define SWD_TRANSFER_CLOCKS 46

/* How a transfer fails, in the same words on every probe. */
#define TRANSFER_WAIT_TEXT "the chip keeps answering WAIT; its bus may be stalled or unclocked"
#define TRANSFER_FAULT_TEXT "the chip answered with a fault"
#define TRANSFER_PARITY_TEXT "parity error on the wire; try a lower 'adapter speed'"
#define TRANSFER_SILENCE_TEXT "no answer on the wire"
