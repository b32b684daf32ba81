/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For a debugger: two long phases in turn, with code in flash and RAM and data to watch. */
#include "burn.h"

volatile uint32_t rounds;
volatile uint32_t phase_length = 2000;
volatile uint32_t scratch[4];
const uint32_t constant = 0x12345678;

DISTINCT void first_phase(void)
{
    burn(phase_length);
}

DISTINCT void second_phase(void)
{
    burn(phase_length);
}

IN_RAM void in_ram(void)
{
    scratch[0] = *(const volatile uint32_t *)&constant;
}

DISTINCT uint32_t twice(uint32_t number)
{
    return 2 * number;
}

int main(void)
{
    for (;;) {
        first_phase();
        second_phase();
        in_ram();
        scratch[1] = twice(rounds);
        rounds++;
    }
}
