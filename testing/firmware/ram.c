/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Code far apart: in_flash 60 %, in_ram 40 %. */
#include "burn.h"

#ifndef FIRST_CYCLES
#define FIRST_CYCLES 6042
#endif

DISTINCT void in_flash(void)
{
    burn(FIRST_CYCLES);
}

IN_RAM void in_ram(void)
{
    burn(4028);
}

int main(void)
{
    for (;;) {
        in_flash();
        in_ram();
    }
}
