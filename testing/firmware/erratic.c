/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Six functions in random order, each for a random time of up to 4 ms. */
#include "burn.h"

#define WORK(name)                                                                                 \
    DISTINCT void name(uint32_t cycles)                                                            \
    {                                                                                              \
        burn(cycles);                                                                              \
    }

WORK(alpha)
WORK(beta)
WORK(theta)
WORK(delta)
WORK(epsilon)
WORK(zeta)

int main(void)
{
    static void (*const choices[])(uint32_t) = {alpha, alpha, alpha,   beta,
                                                theta, delta, epsilon, zeta};
    for (uint32_t state = 1;;) {
        state = state * 1664525 + 1013904223;
        choices[state >> 29](2 + (state >> 12 & 0x3FFF));
    }
}
