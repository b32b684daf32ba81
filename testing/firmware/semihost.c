/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes the semihosting request that a test puts in its mailbox, and works in between. */
#include "burn.h"

/* A test sets `repeats` last, and waits for it to reach 0. */
volatile struct {
    uint32_t operation, parameter, repeats, result;
} mailbox;

uint8_t arena[1024] __attribute__((aligned(4)));

DISTINCT uint32_t request(uint32_t operation, uint32_t parameter)
{
    register uint32_t r0 __asm__("r0") = operation;
    register uint32_t r1 __asm__("r1") = parameter;
    __asm__ volatile("trap: bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

DISTINCT void work(void)
{
    burn(2000);
}

int main(void)
{
    for (;;) {
        work();
        if (mailbox.repeats) {
            mailbox.result = request(mailbox.operation, mailbox.parameter);
            mailbox.repeats--;
        }
    }
}
