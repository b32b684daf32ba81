/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts core 1 of a two-core board in second_main(). */
#pragma once

#ifdef __riscv
/* There the start-up code does it. */
#define second_main other_hart_main
#define launch_second_core()
#else
#include "demo/board.h"

#define BOOT_ROM_MAILBOX REGISTER(0x20041FFC)

void second_main(void);

static inline void launch_second_core(void)
{
    static uint64_t stack[128];
    static void (*const vectors[])(void) __attribute__((aligned(128))) = {
        (void (*)(void))(stack + sizeof stack / sizeof *stack), second_main};
    BOOT_ROM_MAILBOX = (uint32_t)vectors;
    __asm__ volatile("sev");
}
#endif
