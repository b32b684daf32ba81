/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The JTAG side of a debug port (ADIv5, chapter B3). */
#pragma once

#include "sim/debug/dp.h"

/* Adds its TAP at the TDO end of the board's chain. */
void jtag_dp_add(Dp *dp, uint32_t idcode);
