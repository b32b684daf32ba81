/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Debug-port transfers over a probe that only moves bits. Such a probe cannot react to WAIT, so the
 * port must have overrun detection on: then it ignores all that follows a WAIT, and this code
 * clears the overrun and sends the rest again.
 */
#pragma once

#include "port/jtag.h"

typedef struct WireDp WireDp;

WireDp *wire_dp_new(const JtagTap *tap);
void wire_dp_free(WireDp *port);

/* `idle_cycles` follow each access to an AP. More are added where the chip has answered WAIT. */
void wire_dp_submit(WireDp *port, Batch *batch, unsigned idle_cycles);
bool wire_dp_collect(WireDp *port, GError **error);
