/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Filters and encodes frames, each in PERMILLE / 1000 of the usual time. With PACED, a frame starts
 * every 8000 cycles and the core sleeps in between. With a SEED, the time of each step varies by up
 * to an eighth, as it would with real data.
 */
#include "burn.h"

#ifndef PERMILLE
#define PERMILLE 1000
#endif

#define USUAL_CYCLES 2000
#define FRAME_CYCLES 8000

volatile uint32_t ticks;
volatile uint16_t frames = 0xff00; /* soon wraps */

void systick_handler(void)
{
    ticks++;
}

static inline __attribute__((always_inline)) uint32_t cycles_of_step(void)
{
    uint32_t cycles = USUAL_CYCLES;
#ifdef SEED
    static uint32_t state = SEED * 2654435761U;
    state = state * 1664525 + 1013904223;
    cycles += (state >> 16) % (USUAL_CYCLES / 4 + 1) - USUAL_CYCLES / 8;
#endif
    return cycles * PERMILLE / 1000;
}

DISTINCT void filter(void)
{
    burn(cycles_of_step());
}

DISTINCT void encode(void)
{
    burn(cycles_of_step());
}

DISTINCT void count_frame(void)
{
    frames++;
}

int main(void)
{
    systick_start(CORE_HERTZ / FRAME_CYCLES);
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
