/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * LOAD percent of work in the handler of an STM32's TIM2, which runs on while the core is halted.
 * With SLEEPS the core sleeps for the rest of the time.
 */
#include "burn.h"

#ifndef LOAD
#define LOAD 30
#endif

#define PERIOD 9973 /* cycles */

#define SCB_VTOR REGISTER(0xE000ED08)
#define TIM2_CR1 REGISTER(0x40000000)
#define TIM2_DIER REGISTER(0x4000000C)
#define TIM2_SR REGISTER(0x40000010)
#define TIM2_ARR REGISTER(0x4000002C)
#define TIM2_INTERRUPT 28

DISTINCT void work(void)
{
    TIM2_SR = 0;
    burn(PERIOD * LOAD / 100);
}

DISTINCT _Noreturn void rest(void)
{
    for (;;) {
#ifdef SLEEPS
        wait_for_interrupt();
#endif
    }
}

int main(void)
{
    static _Alignas(256) void (*const vectors[])(void) = {[16 + TIM2_INTERRUPT] = work};
    SCB_VTOR = (uintptr_t)vectors;
    NVIC_ISER = 1 << TIM2_INTERRUPT;
    TIM2_ARR = PERIOD - 1;
    TIM2_DIER = 1;
    TIM2_CR1 = 1;
    rest();
}
