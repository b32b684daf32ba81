/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The board's end of the Serial Wire Debug protocol (ADIv5, chapter B4). */
#pragma once

#include "sim/debug/dp.h"

typedef enum {
    SWD_LOCKED_OUT, /* deaf until a line reset */
    SWD_LINE_RESET, /* waiting for the two idle clocks that end it */
    SWD_IDLE,
    SWD_REQUEST,
    SWD_TURN_TO_BOARD,
    SWD_REPLY,
    SWD_TURN_TO_HOST,
    SWD_WRITE_DATA,
} SwdPhase;

typedef struct {
    Board *board;
    Dp *dp; /* the selected one, or NULL */
    unsigned turnaround;
    bool awaits_dpidr;

    SwdPhase phase;
    unsigned length, done; /* clocks of the phase */
    uint64_t received;

    unsigned request, ack;
    uint64_t reply; /* ACK, then any data and parity */
    bool has_data_phase;
    uint32_t last_read; /* for RESEND */

    /* An AP write goes ahead only when the host has given it more clocks. */
    unsigned write_clocks_due, write_address;
    uint32_t write_data;
} SwDp;

void sw_dp_power_on(SwDp *port, Board *board);
void sw_dp_line_reset(SwDp *port);

/* The most clocks that the next sw_dp_clock() may be given: 1 to 64. */
unsigned sw_dp_stride(const SwDp *port);

static inline bool sw_dp_drives(const SwDp *port)
{
    return port->phase == SWD_REPLY;
}

/* The levels ahead of the coming edges, while the board drives the line. */
static inline uint64_t sw_dp_output(const SwDp *port)
{
    return port->reply >> port->done;
}

/* Takes the levels that the line had at `count` rising edges. */
void sw_dp_clock(SwDp *port, uint64_t levels, unsigned count);
