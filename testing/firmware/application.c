/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For Cortex-A and Cortex-R. Known shares: heavy 50 %, medium 30 %, light 15 %, rare 5 %. In
 * AArch32, heavy and light are Thumb code. In AArch64, heavy is at a kernel address and medium
 * above 4 GiB. Further cores stay in `secondary`.
 */
#include <stdint.h>

#ifdef __aarch64__
#define PLACE(name, instruction_set) __attribute__((noinline, section(name)))
#define COUNT_DOWN "1: subs %w0, %w0, #1\n b.ne 1b"
#else
#define PLACE(name, instruction_set) __attribute__((noinline, target(instruction_set)))
#define COUNT_DOWN "1: subs %0, #1\n bne 1b"
#endif

#define BURN(cycles)                                                                               \
    do {                                                                                           \
        uint32_t turns = (cycles) / 2;                                                             \
        __asm__ volatile(COUNT_DOWN : "+r"(turns) : : "cc");                                       \
    } while (0)

volatile uint32_t rounds;
volatile uint32_t spare[64] = {0x11223344, 0x55667788};

PLACE(".kernel", "thumb") void heavy(void)
{
    BURN(5030);
}

/* gprof gives no time to the function at the highest address. */
PLACE(".kernel", "arm") void last(void)
{
}

PLACE(".high", "arm") void medium(void)
{
    BURN(3018);
}

PLACE(".text", "thumb") void light(void)
{
    BURN(1508);
}

PLACE(".text", "arm") void rare(void)
{
    BURN(502);
}

PLACE(".text", "arm") void secondary(void)
{
    for (;;)
        BURN(1000);
}

/* No branch instruction reaches that far. */
static void (*volatile const work[])(void) = {heavy, medium, light, rare};

int main(int core)
{
    if (core != 0)
        secondary();
    for (;;) {
        for (unsigned i = 0; i < sizeof work / sizeof *work; i++)
            work[i]();
        rounds++;
    }
}
