/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints by semihosting, stops at an ebreak that is no request, and exits with status 7. */
#include "board.h"

enum {
    SYS_WRITE0 = 0x04,
    SYS_EXIT_EXTENDED = 0x20,
    APPLICATION_EXIT = 0x20026,
};

__attribute__((naked, aligned(16))) void request(uintptr_t operation, const void *parameter)
{
    __asm__(".option push; .option norvc\n"
            "slli zero, zero, 0x1f; ebreak; srai zero, zero, 7\n"
            ".option pop; ret");
}

__attribute__((naked)) void plain_ebreak(void)
{
    __asm__("c.ebreak; ret");
}

int main(void)
{
    static const uintptr_t ending[] = {APPLICATION_EXIT, 7};
    request(SYS_WRITE0, "hello from a hart\n");
    plain_ebreak();
    request(SYS_EXIT_EXTENDED, ending);
    return 0;
}
