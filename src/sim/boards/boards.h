/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The boards that can be simulated. A new one is a file here and a row in options.c. */
#pragma once

#include "sim/board.h"

extern const BoardModel stm32f1_board, stm32f4_board, stm32g0_board, stm32u5_board;
extern const BoardModel nrf52_board, psoc6_board, samd21_board;
extern const BoardModel rp2040_board;
extern const BoardModel rv32_board;
extern const BoardModel rv64_board;
extern const BoardModel cortex_a7_board, cortex_a8_board, cortex_a9_board, cortex_a15_board,
    cortex_r5_board, cortex_a53_board, cortex_a55_board, cortex_a72_board;
extern const BoardModel rp2350_board, rp2350_wide_board;
extern const BoardModel cortex_m7_board, cortex_m33_board, cortex_m33_ns_board;
