/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Filters and encodes frames, each in PERMILLE / 1000 of the usual time. With PACED, a frame starts
 * every other millisecond and the core sleeps in between.
 */
#include "burn.h"

#define USUAL_CYCLES (CORE_HERTZ / 2000)

volatile uint32_t ticks;
volatile uint16_t frames = 0xff00; /* soon wraps */

void systick_handler(void)
{
    ticks++;
}

DISTINCT void filter(void)
{
    burn(USUAL_CYCLES * PERMILLE / 1000);
}

DISTINCT void encode(void)
{
    burn(USUAL_CYCLES * PERMILLE / 1000);
}

DISTINCT void count_frame(void)
{
    frames++;
}

int main(void)
{
    systick_start(500);
    for (;;) {
#ifdef PACED
        for (uint32_t seen = ticks; ticks == seen;)
            wait_for_interrupt();
#endif
        filter();
        encode();
        count_frame();
    }
}
