/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For a Cortex-M7: caches on, code in RAM, and a tick so fast that it often meets a breakpoint. */
#include "burn.h"

#define SCB_CCR REGISTER(0xE000ED14)
#define CCR_CACHES (3U << 16)

volatile uint32_t ticks, rounds, requests, primask;

void systick_handler(void)
{
    ticks++;
}

void irq0_handler(void)
{
    requests++;
}

IN_RAM void in_ram(void)
{
    burn(100);
}

DISTINCT void inside(void)
{
    burn(400 + 2 * (rounds % 16));
}

DISTINCT void critical(void)
{
    uint32_t saved;
    __asm__ volatile("nop; mrs %0, primask; cpsid i; msr primask, %0; nop" : "=r"(saved));
    primask = saved;
}

int main(void)
{
    SCB_CCR |= CCR_CACHES;
    NVIC_ISER = 1;
    systick_start(CORE_HERTZ / 41);
    for (;; rounds++) {
        inside();
        critical();
        in_ram();
    }
}
