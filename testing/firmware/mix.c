/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Known shares: heavy 50 %, medium 30 %, light 15 %, rare 5 %. */
#include "burn.h"

volatile uint32_t rounds;

DISTINCT void heavy(void)
{
    burn(5030);
}

DISTINCT void medium(void)
{
    burn(3018);
}

DISTINCT void light(void)
{
    burn(1508);
}

DISTINCT void rare(void)
{
    burn(502);
}

int main(void)
{
    for (;;) {
        heavy();
        medium();
        light();
        rare();
        rounds++;
    }
}
