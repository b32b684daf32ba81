/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The board's end of the wire. Probes use wire.h. */
#pragma once

#include "sim/board.h"
#include "sim/wire.h"

/* The board owns the wire. With `fixed_hertz` other than 0, wire_set_clock() has no effect. */
Wire *wire_new(Board *board, uint32_t fixed_hertz);
