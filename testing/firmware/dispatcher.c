/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two interrupts, of 30 % and 20 %, that share a vector and a table with the names of Zephyr's. */
#include "burn.h"

#define FIRST_IRQ 16

static void receive(void)
{
    burn(3000);
}

static void transmit(void)
{
    burn(2000);
}

struct {
    const void *arg;
    void (*isr)(void);
} _sw_isr_table[] = {{0, receive}, {0, transmit}};

void _isr_wrapper(void)
{
    _sw_isr_table[(SCB_ICSR & 0x1FF) - FIRST_IRQ].isr();
}

__attribute__((aligned(128))) static void (*const vectors[])(void) = {
    [FIRST_IRQ] = _isr_wrapper,
    _isr_wrapper,
};

int main(void)
{
    REGISTER(0xE000ED08) = (uintptr_t)vectors; /* VTOR */
    NVIC_ISER = 3;
    for (;;) {
        NVIC_ISPR = 3;
        burn(5000);
    }
}
