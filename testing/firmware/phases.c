/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A short frame, of first 25 % and second 75 %, between long stretches of other work. */
#include "burn.h"

#ifndef OTHER_CYCLES
#define OTHER_CYCLES 20000
#endif

volatile uint32_t frames;

DISTINCT void first(void)
{
    burn(2000);
}

DISTINCT void second(void)
{
    burn(6000);
}

DISTINCT void other(void)
{
    frames++;
    burn(OTHER_CYCLES);
}

int main(void)
{
    for (;;) {
        first();
        second();
        other();
    }
}
