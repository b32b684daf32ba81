/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What optimisers do to functions: they inline, clone and drop them. Links with namesake.c. */
#include "optimised.h"

volatile uint32_t sink;

static inline __attribute__((always_inline)) uint32_t middle(uint32_t value)
{
    for (uint32_t i = 0; i < sink; i++)
        value += innermost(value ^ i);
    return value;
}

static __attribute__((noinline)) uint32_t cloned(uint32_t value, uint32_t constant)
{
    while (sink != value)
        sink += constant;
    return sink;
}

static __attribute__((noinline)) void namesake(void)
{
    sink = sink * 3 + 1;
}

uint32_t dropped(uint32_t value)
{
    for (uint32_t i = 0; i < value; i++)
        sink = middle(sink) + middle(value) + middle(i);
    return sink;
}

int main(void)
{
    for (;;) {
        namesake();
        sink = cloned(middle(sink), 5) + cloned(from_other_file(sink), 5);
    }
}
