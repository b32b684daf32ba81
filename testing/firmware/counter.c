/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts its rounds of ROUND cycles, in variables of several kinds. */
#include "burn.h"

#ifndef ROUND
#define ROUND 2000
#endif

volatile struct {
    uint8_t flag, small;
    int16_t current[2];
    uint64_t large;
    float level;
} motor = {.current = {5, -7}, .large = 0xfffffff0, .level = 1.5F};

int main(void)
{
    for (;;) {
        burn(ROUND);
        motor.small++;
        motor.large++;
    }
}
