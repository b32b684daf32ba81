/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two cores take turns, and each spins in `await_turn` for the other: for 25 % of all the time. */
#include "second_core.h"

#include "burn.h"

static volatile uint32_t turn;

DISTINCT void await_turn(uint32_t core)
{
    while (turn != core)
        continue;
}

DISTINCT void second_main(void)
{
    for (;;) {
        await_turn(1);
        burn(1000);
        turn = 0;
        burn(1500);
    }
}

int main(void)
{
    launch_second_core();
    for (;;) {
        await_turn(0);
        burn(3000);
        turn = 1;
        burn(500);
    }
}
