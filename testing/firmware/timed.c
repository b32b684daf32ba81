/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For -finstrument-functions. A core without a cycle counter uses SysTick as its clock. */
#include "jobs.h"

#define DWT_CYCCNT REGISTER(0xE0001004)
#define SYSTICK_PERIOD 50000

volatile uint32_t sink, length = 1000;

DISTINCT uint32_t tiny(uint32_t value)
{
    value ^= value << 13;
    value ^= value >> 17;
    return value ^ value << 5;
}

DISTINCT uint32_t small(uint32_t crc)
{
#pragma GCC unroll 1
    for (int bit = 0; bit < 16; bit++)
        crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
    return crc;
}

#define PARENT_OF(child)                                                                           \
    JOB parent_of_##child(void)                                                                    \
    {                                                                                              \
        uint32_t value = sink;                                                                     \
        for (int i = 0; i < 10000; i++)                                                            \
            value = child(value);                                                                  \
        sink = value;                                                                              \
    }

PARENT_OF(tiny)
PARENT_OF(small)

DISTINCT void varied(uint32_t cycles)
{
    burn(cycles);
}

JOB vary(void)
{
    varied(2 * length);
    varied(length);
    varied(6 * length);
}

DISTINCT void descend(uint32_t depth)
{
    burn(1000);
    if (depth > 1)
        descend(depth - 1);
    sink++;
}

JOB recurse(void)
{
    descend(length / 100);
    descend(length / 100);
}

JOB overflow(void)
{
    descend(OCDPROF_DEPTH - 1 + length / 100);
}

void irq0_handler(void)
{
    varied(5 * length);
}

DISTINCT void interrupted(void)
{
    for (int i = 0; i < 20; i++) {
        burn(2000);
        NVIC_ISPR = 1;
    }
}

JOB interrupt(void)
{
    NVIC_ISER = 1;
    interrupted();
}

#ifndef __clang__
static void *landing[5];

DISTINCT void thrower(void)
{
    burn(1000);
    __builtin_longjmp(landing, 1);
}

DISTINCT void middle(void)
{
    thrower();
    sink++;
}

JOB jump(void)
{
    for (volatile int i = 0; i < 2 * OCDPROF_DEPTH; i++) {
        if (!__builtin_setjmp(landing))
            middle();
    }
}
#endif

JOB vary_for_ever(void)
{
    for (;;)
        vary();
}

OCDPROF_EXEMPT void systick_handler(void)
{
    ocdprof_timing_tick();
}

OCDPROF_EXEMPT static uint32_t read_systick(void)
{
    return SYSTICK_PERIOD - 1 - SYST_CVR;
}

OCDPROF_EXEMPT JOB near_the_wrap(void)
{
    DWT_CYCCNT = -length;
    vary();
}

JOB outlast_the_clock(void)
{
    burn(10 * SYSTICK_PERIOD);
}

int main(void)
{
    if (!ocdprof_timing_start()) {
        systick_start(CORE_HERTZ / SYSTICK_PERIOD);
        ocdprof_timing_start_on(read_systick, SYSTICK_PERIOD - 1);
    }
    serve_orders();
}
