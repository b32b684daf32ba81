/* SPDX-License-Identifier: GPL-2.0-or-later */
/* MPSSE command streams and their replies (FTDI AN_108). This does no I/O. */
#pragma once

#include "adapter/clocks.h"
#include "adapter/ftdi/layout.h"

typedef struct {
    GByteArray *commands;
    size_t reply_size;
    Clocks *clocks;   /* borrowed; may be NULL if no cycles are added */
    GArray *captures; /* where the reply's bits belong */
} Mpsse;

Mpsse *mpsse_new(Clocks *clocks);
void mpsse_free(Mpsse *mpsse);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mpsse, mpsse_free)

/* Sets all pins, and turns off the modes that another program may have left on. */
void mpsse_set_up(Mpsse *mpsse, bool high_speed, Pins pins);

/* Returns the clock that this gives, in Hz: the fastest that is not above the request. */
unsigned mpsse_set_clock(Mpsse *mpsse, bool high_speed, unsigned hz);

/* Updates *pins. */
void mpsse_change_pins(Mpsse *mpsse, Pins *pins, Pins wanted);

/* Add all cycles of the Clocks. With `late`, TDO is sampled half a cycle later. */
void mpsse_add_jtag(Mpsse *mpsse, bool late);
void mpsse_add_swd(Mpsse *mpsse, Pins *pins, Pins driving, Pins listening);

/* Ends the stream. Its reply is then never empty, and is sent without delay. */
void mpsse_finish(Mpsse *mpsse);

/* Puts the `reply_size` bytes of the reply into the Clocks. */
bool mpsse_decode(const Mpsse *mpsse, const uint8_t *reply, GError **error);
