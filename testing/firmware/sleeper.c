/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Works for 10 % of each millisecond, and sleeps in doze for the rest. */
#include "burn.h"

volatile uint32_t ticks;

void systick_handler(void)
{
    ticks++;
}

DISTINCT void work(void)
{
    burn(CORE_HERTZ / 1000 * 10 / 100);
}

DISTINCT void doze(void)
{
    /* A debugger's halt also ends a WFI. */
    for (uint32_t seen = ticks; ticks == seen;)
        wait_for_interrupt();
}

int main(void)
{
    systick_start(1000);
    for (;;) {
        doze();
        work();
    }
}
