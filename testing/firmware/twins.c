/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two cores that share code in RAM, where software breakpoints can go. */
#include "second_core.h"

#include "burn.h"

volatile uint32_t first_rounds, second_rounds;

IN_RAM void on_both(volatile uint32_t *rounds)
{
    ++*rounds;
}

IN_RAM void on_first(void)
{
    burn(700);
}

IN_RAM void on_second(void)
{
    burn(1100);
}

DISTINCT void second_main(void)
{
    for (;;) {
        on_second();
        on_both(&second_rounds);
    }
}

int main(void)
{
    launch_second_core();
    for (;;) {
        on_first();
        on_both(&first_rounds);
    }
}
