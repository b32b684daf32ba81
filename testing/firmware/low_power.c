/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For an STM32: works for a tenth of each 10 ms, and spends the rest in Stop mode. Like some
 * kernels, it clears DBGMCU_CR at boot. Its watchdog bites after 20 ms.
 */
#include "burn.h"

#ifndef DBGMCU
#define DBGMCU 0xE0042000
#endif

#define DBGMCU_CR REGISTER(DBGMCU + 4)
#define IWDG_KR REGISTER(0x40003000)
#define IWDG_RLR REGISTER(0x40003008)
#define SCR_SLEEPDEEP 4

volatile uint32_t ticks;

void systick_handler(void)
{
    ticks++;
}

DISTINCT void work(void)
{
    burn(CORE_HERTZ / 1000);
}

DISTINCT void doze(void)
{
    for (uint32_t seen = ticks; ticks == seen;)
        wait_for_interrupt();
}

int main(void)
{
    DBGMCU_CR = 0;
    IWDG_RLR = 160;
    IWDG_KR = 0xCCCC;
    SCB_SCR = SCR_SLEEPDEEP;
    systick_start(100);
    for (;;) {
        doze();
        work();
        IWDG_KR = 0xAAAA;
    }
}
