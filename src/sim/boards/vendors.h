/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What tells a debugger who made a chip. */
#pragma once

#include "sim/cortex_m/cortex_m.h"

/* Replaces Arm's ID in the core's ROM table. `bank` counts JEP106's continuation codes. */
void brand_rom_table(CortexM *cpu, unsigned bank, unsigned code, unsigned part);
