/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two cores. Core 0: produce 75 %, checksum 25 %. Core 1: consume 40 %, checksum 60 %. */
#include "second_core.h"

#include "burn.h"

volatile uint32_t produced, consumed;

DISTINCT void checksum(uint32_t cycles)
{
    burn(cycles);
}

DISTINCT void produce(void)
{
    burn(3018);
    produced++;
}

DISTINCT void consume(void)
{
    burn(1604);
    consumed++;
}

DISTINCT void second_main(void)
{
    for (;;) {
        consume();
        checksum(2410);
    }
}

int main(void)
{
    launch_second_core();
    for (;;) {
        produce();
        checksum(1006);
    }
}
