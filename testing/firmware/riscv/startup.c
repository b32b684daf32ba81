/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way from reset to main() on the RISC-V boards. */
#include "board.h"

/* From the linker script. */
extern uint32_t copy_source[], copy_start[], copy_end[], zero_start[], zero_end[];

static volatile uint32_t memory_ready;
static uint64_t tick_period, next_tick;

__attribute__((weak)) void systick_handler(void)
{
}

__attribute__((weak)) void other_hart_main(void)
{
}

void unexpected_exception(void)
{
    for (;;) {
    }
}

static void schedule_tick(void)
{
    next_tick += tick_period;
    REGISTER(MTIMECMP + 4) = next_tick >> 32;
    REGISTER(MTIMECMP) = next_tick;
}

void systick_start(uint32_t hertz)
{
    tick_period = CORE_HERTZ / hertz;
    next_tick = (uint64_t)REGISTER(MTIME + 4) << 32 | REGISTER(MTIME);
    schedule_tick();
    __asm__ volatile("csrs mie, %0; csrsi mstatus, 8" : : "r"(1 << 7));
}

__attribute__((interrupt("machine"), aligned(4))) void trap_handler(void)
{
    intptr_t cause;
    __asm__ volatile("csrr %0, mcause" : "=r"(cause));
    if (cause >= 0)
        unexpected_exception();
    schedule_tick();
    systick_handler();
}

void start_hart(uintptr_t hart)
{
    __asm__ volatile("csrw mtvec, %0" : : "r"(trap_handler));
#ifdef __riscv_flen
    __asm__ volatile("csrs mstatus, %0" : : "r"(1 << 13));
#endif
    if (hart == 0) {
        const uint32_t *source = copy_source;
        for (uint32_t *word = copy_start; word < copy_end; word++)
            *word = *source++;
        for (uint32_t *word = zero_start; word < zero_end; word++)
            *word = 0;
        memory_ready = 1;
        main();
    } else {
        while (!memory_ready) {
        }
        other_hart_main();
    }
    for (;;)
        wait_for_interrupt();
}

/* Each hart has 8 KiB of stack. A return address of 0 ends the chain of callers. */
__attribute__((naked, no_instrument_function, section(".vectors"))) void reset_handler(void)
{
    __asm__("csrr a0, mhartid\n"
            "lla sp, stack_top\n"
            "slli t0, a0, 13\n"
            "sub sp, sp, t0\n"
            "li ra, 0\n"
            "tail start_hart");
}
