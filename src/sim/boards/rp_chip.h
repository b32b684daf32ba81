/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the boards like Raspberry Pi's chips share. Core 0 starts in flash. Core 1 waits in the boot
 * ROM, in WFE, until a word of RAM gives it the address of its vector table. */
#pragma once

#include "sim/cortex_m/cortex_m.h"
#include "sim/debug/dp.h"

void rp_chip_add_memories(Board *board, unsigned flash_kib, unsigned ram_kib, uint32_t watchdog);

/* Adds the next core, behind a new access port of `dp`. */
void rp_chip_add_core(Dp *dp, const CortexMModel *model, uint32_t ap_idr);
