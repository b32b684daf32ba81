/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tasks that pre-empt each other, under the demo's kernel. Of every 10 ms, "urgent" takes 1, and
 * "left" and "right" take turns for 3 and 2. The tick takes about 60 us, and starts an interrupt of
 * 8 us, which is shorter than any access by a probe. The idle task sleeps, or spins with -DSPIN.
 */
#include "burn.h"
#include "demo/kernel.h"

#define MILLISECOND (CORE_HERTZ / 1000)

#ifndef BRIEF_CYCLES
#define BRIEF_CYCLES 28
#endif

static Task urgent_task, left_task, right_task;
volatile uint32_t rounds;

#define WORK(name, cycles)                                                                         \
    DISTINCT void name(void)                                                                       \
    {                                                                                              \
        burn(cycles);                                                                              \
    }

WORK(urgent_work, MILLISECOND / 2)
WORK(left_work, 3 * MILLISECOND)
WORK(right_work, 2 * MILLISECOND)
WORK(tick_work, 160)
WORK(brief_work, BRIEF_CYCLES)

void irq0_handler(void)
{
    brief_work();
}

void systick_handler(void)
{
    tick_work();
    NVIC_ISPR = 1;
    kernel_tick();
}

static void urgent(void)
{
    for (;; rounds++) {
        if (rounds % 2 == 0) {
            task_wake(&left_task);
            task_wake(&right_task);
        }
        urgent_work();
        task_sleep(5);
    }
}

static void left(void)
{
    for (;;) {
        task_wait();
        left_work();
    }
}

static void right(void)
{
    for (;;) {
        task_wait();
        right_work();
    }
}

static void rest(void)
{
#ifndef SPIN
    wait_for_interrupt();
#endif
}

int main(void)
{
    NVIC_ISER = 1;
    task_start(&urgent_task, "urgent", 2, urgent);
    task_start(&left_task, "left", 1, left);
    task_start(&right_task, "right", 1, right);
    kernel_run(1000, rest);
}
