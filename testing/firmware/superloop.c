/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Works for WORK cycles whenever it wakes, whatever has woken it. A tick does so every PERIOD
 * cycles, and its handler takes HANDLER. With COUNT_CYCLES the cycle counter runs.
 */
#include "burn.h"

#ifndef WORK
#define WORK 500
#define PERIOD 10000
#endif

#ifndef HANDLER
#define HANDLER 2
#endif

void systick_handler(void)
{
    burn(HANDLER);
}

DISTINCT void work(void)
{
    burn(WORK);
}

int main(void)
{
#ifdef COUNT_CYCLES
    REGISTER(0xE000EDFC) |= 1u << 24; /* DEMCR.TRCENA */
    REGISTER(0xE0001000) |= 1;        /* DWT_CTRL.CYCCNTENA */
#endif
    systick_start(CORE_HERTZ / PERIOD);
    for (;;) {
        wait_for_interrupt();
        work();
    }
}
