/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Spends its time with the stack corrupt, in one way after another, and repairs it each time. */
#include "burn.h"

#define PERIPHERAL 0x40001000U
#define UNMAPPED 0x30000000U
#define RETURN_TO_PSP 0xFFFFFFFDU

#define PROLOGUE                                                                                   \
    "push {r7, lr}\n .cfi_adjust_cfa_offset 8\n .cfi_offset r7, -8\n .cfi_offset lr, -4\n"
#define DWELL "movs r3, #250\n 1: subs r3, #1\n bne 1b\n"
#define NAKED(name, code)                                                                          \
    __attribute__((naked, noinline)) void name(__attribute__((unused)) uint32_t value)             \
    {                                                                                              \
        __asm__ volatile(PROLOGUE code "pop {r7, pc}");                                            \
    }

NAKED(wild_return, "str r0, [sp, #4]\n" DWELL "str lr, [sp, #4]\n")
NAKED(wild_frame, "mov r7, r0\n .cfi_def_cfa_register r7\n" DWELL ".cfi_def_cfa_register sp\n")
NAKED(wild_stack, "mov r1, sp\n mov sp, r0\n" DWELL "mov sp, r1\n")

volatile uint32_t sink;

DISTINCT void bottomless(uint32_t levels)
{
    if (levels > 0)
        bottomless(levels - 1);
    else
        burn(1000);
    sink++;
}

int main(void)
{
    for (;;) {
        wild_return(PERIPHERAL + 1);
        wild_return((uint32_t)bottomless + 4); /* code, but not after a call */
        wild_return(RETURN_TO_PSP);
        wild_frame(PERIPHERAL);
        wild_frame(0x20000000); /* below the stack pointer */
        wild_stack(PERIPHERAL);
        wild_stack(UNMAPPED);
        bottomless(300);
    }
}
