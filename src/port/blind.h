/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Debug-port transfers over a probe that only moves bits. Such a probe cannot react to WAIT, so the
 * port must have overrun detection on: then it ignores all that follows a WAIT, and this code
 * clears the overrun and sends the rest again.
 */
#pragma once

#include "port/jtag.h"

typedef struct BlindPort BlindPort;

BlindPort *blind_port_new(const JtagTap *tap);
void blind_port_free(BlindPort *port);

/* `idle_cycles` follow each access to an AP; more are added while the chip answers WAIT. */
void blind_port_submit(BlindPort *port, Batch *batch, unsigned idle_cycles);
bool blind_port_collect(BlindPort *port, GError **error);
