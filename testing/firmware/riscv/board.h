/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The RISC-V counterpart of demo/board.h, so that the same programs run on both kinds of board. */
#pragma once

#include <stdint.h>

#define CORE_HERTZ 4000000U

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define MTIMECMP 0x02004000
#define MTIME 0x0200BFF8

#define DISTINCT __attribute__((noinline))
#define IN_RAM __attribute__((noinline, section(".ram_text")))

/* Firmware defines those that it needs. Only hart 0 runs main(). */
int main(void);
void other_hart_main(void);
void systick_handler(void);

/* Has the machine timer call systick_handler(). */
void systick_start(uint32_t hertz);

static inline __attribute__((always_inline)) void wait_for_interrupt(void)
{
    __asm__ volatile("wfi" ::: "memory");
}
