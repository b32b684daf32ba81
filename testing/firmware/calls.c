/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every kind of frame that a compiler makes, in functions so short that most samples fall in a
 * prologue or an epilogue. The same work runs in interrupts too: on a Cortex-M, two nested ones.
 */
#ifdef __riscv
#include "riscv/board.h"
#else
#include "demo/board.h"
#endif

#include <stdarg.h>

/* Where there are two instruction sets, calls go back and forth between them. */
#ifdef __ARM_ARCH_ISA_ARM
#define ANOTHER_STATE __attribute__((target("thumb")))
#else
#define ANOTHER_STATE
#endif

#ifndef ON_PSP
#define ON_PSP 0
#endif

volatile unsigned sink, depth = 3, length = 24;
volatile float level;

DISTINCT unsigned leaf(unsigned value)
{
    return value * sink + 1;
}

DISTINCT unsigned tail_call(unsigned value)
{
    return leaf(leaf(value) + value);
}

ANOTHER_STATE DISTINCT unsigned many_registers(unsigned value)
{
    unsigned a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink;
    return (((((tail_call(value) ^ a) + b) ^ c) + d) ^ e) + (f ^ leaf(g));
}

ANOTHER_STATE DISTINCT unsigned early_return(unsigned value)
{
    if (value & 1)
        return value;
    unsigned result = leaf(value);
    return result & 2 ? result : result + leaf(value);
}

DISTINCT unsigned recursive(unsigned count)
{
    if (count > 0)
        sink = recursive(count - 1) ^ early_return(count);
    return sink;
}

DISTINCT unsigned large_frame(unsigned value)
{
    volatile unsigned buffer[150];
    buffer[value & 127] = value;
    return many_registers(value) + buffer[value & 127];
}

DISTINCT unsigned variable_frame(unsigned size)
{
    volatile char *buffer = __builtin_alloca(size);
    buffer[0] = (char)size;
    return large_frame(size) + buffer[0];
}

DISTINCT unsigned variadic(unsigned count, ...)
{
    va_list values;
    va_start(values, count);
    unsigned sum = 0;
    while (count--)
        sum += early_return(va_arg(values, unsigned));
    va_end(values);
    return sum;
}

DISTINCT unsigned floating(unsigned value)
{
#ifdef __ARM_FP
    float kept = level;
    value = leaf(value);
    level = kept * 0.5F + 1;
#endif
    return value;
}

unsigned (*volatile callback)(unsigned) = floating;

DISTINCT unsigned indirect_tail_call(unsigned value)
{
    return callback(callback(value));
}

DISTINCT void work(void)
{
    sink = variable_frame(length);
    sink = recursive(depth);
    sink = variadic(3, 1U, 2U, sink);
    sink = indirect_tail_call(sink);
}

#if __ARM_ARCH_PROFILE == 'M'
void irq0_handler(void)
{
    work();
    sink++;
}

void systick_handler(void)
{
    work();
    NVIC_ISPR = 1;
    work();
}

static void start_interrupts(void)
{
    SCB_SHPR3 = 0xC0U << 24;
    NVIC_ISER = 1;
    systick_start(997);
}

/* The thread keeps its stack, by way of PSP, and the handlers get another. */
static void use_process_stack(void)
{
    static uint64_t handler_stack[512];
    __asm__ volatile(".syntax unified\n"
                     "mov r2, sp\n msr psp, r2\n"
                     "mrs r2, control\n adds r2, #2\n msr control, r2\n isb\n"
                     "msr msp, %0"
                     :
                     : "r"(handler_stack + 512)
                     : "r2", "cc", "memory");
}
#elif defined(__riscv)
void systick_handler(void)
{
    work();
    sink++;
}
#endif

int main(void)
{
#if __ARM_ARCH_PROFILE == 'M'
    if (ON_PSP)
        use_process_stack();
    start_interrupts();
#elif defined(__riscv)
    systick_start(997);
#endif
    while (length)
        work();
    return 0;
}
