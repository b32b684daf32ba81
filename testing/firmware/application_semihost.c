/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes LINES lines to a file on the host, and exits with 7. ARMv7 also calls its own kernel. */
#include <stdint.h>

#define LINES 5

enum {
    SYS_OPEN = 0x01,
    SYS_WRITE = 0x05,
    SYS_EXIT_EXTENDED = 0x20,
    MODE_WRITE = 4,
    APPLICATION_EXIT = 0x20026,
};

#if defined(__aarch64__)
#define FIRST "x0"
#define SECOND "x1"
#define TRAP "hlt 0xF000"
#else
#define FIRST "r0"
#define SECOND "r1"
#ifdef __thumb__
#define TRAP "svc 0xAB"
#else
#define TRAP "svc 0x123456"
#endif
#endif

volatile uint32_t may_start;

__attribute__((noinline)) uintptr_t request(uintptr_t operation, const uintptr_t *block)
{
    register uintptr_t first __asm__(FIRST) = operation;
    register const uintptr_t *second __asm__(SECOND) = block;
    __asm__ volatile("trap: " TRAP : "+r"(first) : "r"(second) : "memory");
    return first;
}

static unsigned add_one(unsigned number)
{
#ifdef __aarch64__
    return number + 1;
#else
    register unsigned value __asm__("r0") = number;
    __asm__ volatile("svc 1" : "+r"(value));
    return value;
#endif
}

int main(void)
{
    while (!may_start) {
    }
    uintptr_t file = request(SYS_OPEN, (uintptr_t[]){(uintptr_t)"log", MODE_WRITE, 3});
    for (unsigned line = 0; line < LINES; line = add_one(line)) {
        char text[] = {(char)('0' + line), '\n'};
        request(SYS_WRITE, (uintptr_t[]){file, (uintptr_t)text, sizeof text});
    }
    for (;;)
        request(SYS_EXIT_EXTENDED, (uintptr_t[]){APPLICATION_EXIT, 7});
}
