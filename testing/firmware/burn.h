/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Work of a known length. The simulator runs one instruction a cycle. */
#pragma once

#include "demo/board.h"

static inline __attribute__((always_inline)) void burn(uint32_t cycles)
{
    uint32_t turns = cycles / 2;
    __asm__ volatile(".syntax unified\n"
                     "1: subs %0, #1\n"
                     "   bne 1b"
                     : "+l"(turns)
                     :
                     : "cc");
}
