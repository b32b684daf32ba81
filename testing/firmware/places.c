/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Places that have no symbol of their own at -O2. Each step of a round has a known length. */
#include "burn.h"

volatile uint32_t sink;

static DISTINCT void cloned(uint32_t cycles, uint32_t unused)
{
    (void)unused;
    burn(cycles);
}

static inline __attribute__((always_inline)) void inlined(void)
{
    sink = 1;
    burn(2000);
}

DISTINCT void real(void)
{
    burn(4000);
    sink = 2; /* the line */
    burn(8000);
}

void alias(void) __attribute__((used, alias("real")));

DISTINCT void twice(void)
{
    inlined();
    real();
}

int main(void)
{
    for (;;) {
        cloned(1000, sink);
        inlined();
        real();
        cloned(1000, sink);
        twice();
    }
}
