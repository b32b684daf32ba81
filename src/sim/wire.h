/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The debug connector: all that a probe can do to the board. SWCLK is TCK and SWDIO is TMS, so
 * the SWD and JTAG calls drive the same pins. Every clock moves the timeline on by one period. */
#pragma once

#include "sim/swo_line.h"

typedef struct Wire Wire;

void wire_set_clock(Wire *wire, uint32_t hertz);

/* Lets time pass with the clock stopped. */
void wire_wait(Wire *wire, SimTime duration);

void wire_set_srst(Wire *wire, bool asserted);
void wire_set_trst(Wire *wire, bool asserted);
bool wire_srst(const Wire *wire);
bool wire_trst(const Wire *wire);

/* VTref. 0 when the board has no power. */
unsigned wire_target_millivolts(const Wire *wire);

/* The trace pin, with all that the board has sent until now. */
SwoLine *wire_swo(Wire *wire);

/* Single clocks. Each is one rising edge, and returns the level that the probe samples just
 * before that edge. A line that nobody drives is pulled high. */

typedef enum {
    SWDIO_LOW,
    SWDIO_HIGH,
    SWDIO_RELEASED,
} SwdioDrive;

bool wire_swd_clock(Wire *wire, SwdioDrive drive);
bool wire_jtag_clock(Wire *wire, bool tms, bool tdi);

/* What the board puts on the line ahead of the next edge. */
bool wire_swdio(const Wire *wire);
bool wire_tdo(const Wire *wire);

/* False while the board drives SWDIO, and so overrides a probe that drives through a resistor. */
bool wire_swdio_is_hosts(const Wire *wire);

/* Runs of up to 64 clocks, least significant bit first. */
void wire_swd_write(Wire *wire, uint64_t bits, unsigned count);
uint64_t wire_swd_read(Wire *wire, unsigned count);
uint64_t wire_jtag_shift(Wire *wire, uint64_t tms, uint64_t tdi, unsigned count);

/* Any number of clocks with SWDIO (TMS) low: idle in SWD, Run-Test/Idle in JTAG. */
void wire_idle(Wire *wire, unsigned clocks);

/* Whole SWD transfers. */

/* The bits of a request, in wire order. */
enum {
    REQUEST_AP = 1 << 0,
    REQUEST_READ = 1 << 1,
    REQUEST_ADDRESS = 3 << 2, /* A[3:2], in place */
};

typedef enum {
    ACK_OK = 1,
    ACK_WAIT = 2,
    ACK_FAULT = 4,
    ACK_NONE = 7,
    ACK_BAD_PARITY = 8, /* the ACK was OK, but the data read has the wrong parity */
} Ack;

/* How the probe frames a transfer. */
typedef struct {
    unsigned turnaround;    /* clocks; 1 unless DLCR was changed */
    bool always_data_phase; /* also after WAIT and FAULT, as overrun detection needs */
} SwdFraming;

#define SWD_DEFAULT_FRAMING ((SwdFraming){.turnaround = 1})

/* One transfer, without retries or idle clocks after it. It has the same effect, cost and checks
 * as the single clocks that it stands for, and is much faster. `data` is read or written. */
Ack wire_swd_transfer(Wire *wire, SwdFraming framing, unsigned request, uint32_t *data);
