/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * As under a SoftDevice: VTOR leads to code that the ELF does not have. That serves IRQ 1 itself,
 * for 20 %, and passes IRQ 0 on to the firmware's own table, for 30 %.
 */
#include "burn.h"

#define FIRST_IRQ 16

void receive(void)
{
    burn(3000);
}

void unused_handler(void)
{
    for (;;) {
    }
}

void (*const __isr_vector[])(void) = {[FIRST_IRQ] = receive, unused_handler};

__attribute__((aligned(4))) static volatile struct {
    uint16_t forward[2]; /* ldr r0, [pc, #0]; bx r0 */
    void (*goal)(void);
    uint16_t serve[6]; /* movs r0, #250; lsls r0, #2; 1: subs r0, #1; bne 1b; bx lr */
} foreign = {{0x4800, 0x4700}, 0, {0x20FA, 0x0080, 0x3801, 0xD1FD, 0x4770}};

__attribute__((aligned(128))) static volatile uintptr_t foreign_vectors[FIRST_IRQ + 2];

int main(void)
{
    foreign.goal = __isr_vector[FIRST_IRQ];
    foreign_vectors[FIRST_IRQ] = (uintptr_t)foreign.forward + 1;
    foreign_vectors[FIRST_IRQ + 1] = (uintptr_t)foreign.serve + 1;
    REGISTER(0xE000ED08) = (uintptr_t)foreign_vectors; /* VTOR */
    NVIC_ISER = 3;
    for (;;) {
        NVIC_ISPR = 3;
        burn(5000);
    }
}
