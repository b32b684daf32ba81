/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Work of a known length. The simulator runs one instruction a cycle. */
#pragma once

#ifdef __riscv
#include "riscv/board.h"
#else
#include "demo/board.h"
#endif

static inline __attribute__((always_inline, no_instrument_function)) void burn(uint32_t cycles)
{
    uint32_t turns = cycles / 2;
#ifdef __riscv
    __asm__ volatile("1: addi %0, %0, -1\n"
                     "   bnez %0, 1b"
                     : "+r"(turns));
#elif defined(__aarch64__)
    __asm__ volatile("1: subs %w0, %w0, #1\n"
                     "   b.ne 1b"
                     : "+r"(turns)
                     :
                     : "cc");
#else
    __asm__ volatile(".syntax unified\n"
                     "1: subs %0, #1\n"
                     "   bne 1b"
                     : "+l"(turns)
                     :
                     : "cc");
#endif
}
