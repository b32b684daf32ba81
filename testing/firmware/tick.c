/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A 30 % load on a 1 kHz tick, which a sampler that keeps step with USB frames gets wrong. */
#include "burn.h"

volatile uint32_t ticks;

DISTINCT void load(void)
{
    burn(CORE_HERTZ / 1000 * 30 / 100);
}

void systick_handler(void)
{
    load();
    ticks++;
}

DISTINCT _Noreturn void idle(void)
{
    for (;;) {
    }
}

int main(void)
{
    systick_start(1000);
    idle();
}
