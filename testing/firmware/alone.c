/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Profiles itself for 4,000,000 cycles: a quarter on the main stack, the rest on the other. */
#include "burn.h"
#include "runtime/ocdprof.h"

#ifndef TIMER_PERIOD
#define TIMER_PERIOD 3989
#endif

#define CONTROL_USE_PSP 2U

extern const char copy_source[];

volatile uint32_t finished, hard_faults, ticks, flaws, file_size;
uint8_t file[4096];

OCDPROF_TIMER_HANDLER(systick_handler)
{
    ticks++;
}

void hard_fault_handler(void)
{
    for (;;)
        hard_faults = 1;
}

DISTINCT void on_main_stack(void)
{
    burn(10000);
}

DISTINCT void on_process_stack(void)
{
#ifdef __ARM_FP
    __asm__ volatile("vmov s0, s0"); /* makes the exception frame a long one */
#endif
    burn(15000);
}

DISTINCT void while_paused(void)
{
    burn(200000);
}

/* The thread stays where it is, and leaves the main stack pointer to the handlers. */
static inline __attribute__((always_inline)) void use_process_stack(void)
{
    static _Alignas(8) uint32_t handler_stack[128];
    uint32_t scratch;
    __asm__ volatile("mov %0, sp\n msr psp, %0\n msr control, %1\n isb\n msr msp, %2"
                     : "=&l"(scratch)
                     : "l"(CONTROL_USE_PSP), "l"(handler_stack + 128)
                     : "memory");
}

static bool write_to_memory(__attribute__((unused)) void *context, const void *bytes, size_t size)
{
    if (size > sizeof file - file_size)
        return false;
    for (size_t i = 0; i < size; i++)
        file[file_size++] = ((const uint8_t *)bytes)[i];
    return true;
}

int main(void)
{
    systick_start(CORE_HERTZ / TIMER_PERIOD);
    SYST_RVR = TIMER_PERIOD - 1;
    ocdprof_describe_timer(CORE_HERTZ, OCDPROF_SYSTICK_PERIOD);
    monstartup((uintptr_t)copy_source & 0xFFF00000, (uintptr_t)copy_source);

    for (int i = 0; i < 100; i++)
        on_main_stack();
    moncontrol(0);
    while_paused();
    moncontrol(1);
    use_process_stack();
    for (int i = 0; i < 200; i++)
        on_process_stack();

    _mcleanup();
    flaws = ocdprof_write_gmon(write_to_memory, NULL);
    finished = 1;
#ifdef RESET_AT_THE_END
    SCB_AIRCR = 0x05FA0004;
#endif
    return 0;
}
