/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A shallow and a deep call stack, for SHALLOW and DEEP cycles in turn. On a core at 1 MHz the
 * flags choose steady firmware, one that keeps step with a millisecond, or one with slow phases.
 */
#include "burn.h"

#ifndef SHALLOW
#define SHALLOW 3011
#define DEEP 7027
#endif

volatile uint32_t rounds;

DISTINCT void shallow(void)
{
    burn(SHALLOW);
}

DISTINCT void deep(void)
{
    burn(DEEP);
}

DISTINCT void descend(unsigned levels) // NOLINT(misc-no-recursion): the stack is to be deep
{
    volatile uint32_t frame[12];
    frame[0] = levels;
    if (levels > 0)
        descend(levels - 1);
    else
        deep();
    frame[1] = frame[0];
}

int main(void)
{
    for (;;) {
        shallow();
        descend(10);
        rounds++;
    }
}
