/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asks the host for the time after each round: `early` for 60 % of STRETCH cycles, then `late`. */
#include "burn.h"

#define SYS_CLOCK 0x10

#ifndef STRETCH
#define STRETCH 5000
#endif

DISTINCT void early(void)
{
    burn(STRETCH * 6 / 10);
}

DISTINCT void late(void)
{
    burn(STRETCH * 4 / 10);
}

int main(void)
{
    for (;;) {
        early();
        late();
        register uint32_t operation __asm__("r0") = SYS_CLOCK;
        register uint32_t parameter __asm__("r1") = 0;
        __asm__ volatile("bkpt 0xab" : "+r"(operation) : "r"(parameter) : "memory");
    }
}
