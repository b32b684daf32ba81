/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ends up in corrupted() if a debugger fails to give back s0 or s1, or to keep the PC. */
#include "board.h"

DISTINCT _Noreturn void corrupted(void)
{
    for (;;) {
    }
}

/* The values keep changing, so that stale ones do not pass; addresses fill 64-bit registers. */
__attribute__((naked)) int main(void)
{
    __asm__("lla s0, main; mv t0, s0\n"
            "lla s1, corrupted; mv t1, s1\n"
            "1: addi s0, s0, 1; addi t0, t0, 1\n"
            "addi s1, s1, 3; addi t1, t1, 3\n"
            "bne s0, t0, 2f\n"
            "beq s1, t1, 1b\n"
            "2: tail corrupted");
}
