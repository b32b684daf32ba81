/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps step with the DWT: its handler takes 16 of every 64 cycles, the DWT's shortest period. */
#include "burn.h"

__attribute__((naked)) void systick_handler(void)
{
    __asm__ volatile(".rept 15\n"
                     "nop\n"
                     ".endr\n"
                     "bx lr");
}

DISTINCT _Noreturn void rest(void)
{
    for (;;) {
    }
}

int main(void)
{
    systick_start(CORE_HERTZ / 64);
    rest();
}
