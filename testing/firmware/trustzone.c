/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For boards whose Secure code is that in RAM. A Secure interrupt takes 30 %, a Non-secure one 20
 * %, and each state has a vector table with a wrong handler for the other's.
 */
#include "burn.h"

#define VTOR REGISTER(0xE000ED08)
#define NVIC_ITNS REGISTER(0xE000E380)
#define SAU_CTRL REGISTER(0xE000EDD0)
#define FIRST_IRQ 16

IN_RAM void secure_handler(void)
{
    burn(3018);
}

IN_RAM void secure_service(void)
{
    burn(2515);
}

void irq1_handler(void)
{
    burn(2012);
}

DISTINCT void caller(void)
{
    secure_service();
    burn(2515);
}

__attribute__((aligned(128))) static void (*const secure_vectors[])(void) = {
    [FIRST_IRQ] = secure_handler,
    secure_service,
};

IN_RAM void secure_boot(void)
{
    VTOR = (uintptr_t)secure_vectors;
    NVIC_ITNS = 2;
    SAU_CTRL = 1;
    NVIC_ISER = 3;
}

int main(void)
{
    secure_boot();
    for (;;) {
        NVIC_ISPR = 3;
        caller();
    }
}
