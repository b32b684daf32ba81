/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The lowest level: cycles of TCK or SWCLK, one byte of flags each. Submit and collect work as for
 * a Batch, except that a failure is always the link's and leaves nothing usable.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    CLOCK_OUT = 1 << 0,     /* TDI, or SWDIO, is high */
    CLOCK_TMS = 1 << 1,     /* JTAG only */
    CLOCK_RELEASE = 1 << 2, /* SWD only: the probe does not drive SWDIO */
    CLOCK_CAPTURE = 1 << 3, /* CLOCK_IN is wanted */
    CLOCK_IN = 1 << 4,      /* set by the driver: TDO, or SWDIO, was high before the rising edge */
    CLOCK_DELAY = 1 << 5,   /* JTAG only: it only passes time, so the probe may wait instead */
};

typedef struct {
    GByteArray *cycles;
    bool sampling; /* holds ACCESS_SAMPLE reads, which must not lock to the link's rhythm */
} Clocks;

Clocks *clocks_new(void);
void clocks_free(Clocks *clocks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Clocks, clocks_free)

/* Appends `count` equal cycles. Returns the position of the first, as does the next. */
size_t clocks_repeat(Clocks *clocks, uint8_t flags, size_t count);

/* Appends `count` (at most 64) cycles that send `bits`, lowest first. */
size_t clocks_send(Clocks *clocks, uint8_t flags, uint64_t bits, unsigned count);

/* What `count` (at most 64) cycles from `position` captured, lowest bit first. */
uint64_t clocks_captured(const Clocks *clocks, size_t position, unsigned count);

/* How many cycles from `position`, at most `limit`, agree with the first in the flags of `mask`. */
size_t clocks_run_length(const Clocks *clocks, size_t position, uint8_t mask, size_t limit);

/* Packs one flag of `count` cycles into bytes, lowest bit first. */
void clocks_pack(const Clocks *clocks, size_t position, size_t count, uint8_t flag, uint8_t *bits);

/* Sets CLOCK_IN of `count` cycles from bytes, lowest bit first. */
void clocks_unpack(Clocks *clocks, size_t position, size_t count, const uint8_t *bits);
