/* SPDX-License-Identifier: GPL-2.0-or-later */
/* FTDI's serial engine (application note AN_108): commands in, wire activity, bytes out. */
#pragma once

#include "sim/probe/front_end.h"

/* A line is asserted while all of `pins` are outputs and have these `levels`. No pins, no line. */
typedef struct {
    uint16_t pins, levels;
} MpsseLine;

typedef enum {
    WIRED_TO_NOTHING,
    WIRED_FOR_JTAG,
    WIRED_THROUGH_RESISTOR, /* TDO is SWDIO, which TDI pulls too weakly to fight the board */
    WIRED_THROUGH_BUFFER,   /* TDO is SWDIO, which TDI drives while `swdio_enable` is asserted */
} MpsseCircuit;

/* How a channel's pins reach the debug connector. */
typedef struct {
    MpsseCircuit circuit;
    MpsseLine srst, trst, swdio_enable;
} MpsseWiring;

typedef struct {
    const Bench *bench;
    MpsseWiring wiring;
    bool is_h_series;

    uint16_t levels, outputs; /* the low byte's pins, then the high byte's */
    uint16_t divisor;
    bool fast_clock, three_phases, loopback;
    uint8_t opcode;     /* of the byte shift in progress */
    uint32_t remaining; /* bytes of it */
    bool send_now;      /* set by a command; the caller clears it */
} Mpsse;

enum {
    MPSSE_MAX_STEP_OUTPUT = 2
};

/* Restarts the engine, with every pin an input. */
void mpsse_reset(Mpsse *mpsse);

/* Whether a step can be made with this input. */
bool mpsse_can_step(const Mpsse *mpsse, const uint8_t *input, size_t size);

/* Runs one command, or one byte of a long shift. Returns how much input it used. */
size_t mpsse_step(Mpsse *mpsse, const uint8_t *input, GByteArray *output);

/* The level on each pin. */
uint16_t mpsse_pins(const Mpsse *mpsse);
