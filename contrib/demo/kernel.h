/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A small pre-emptive kernel for Cortex-M. The most urgent task that is ready runs, and tasks of
 * equal priority take turns at each tick. It switches in PendSV, and keeps tasks on the PSP.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TASK_NAME_SIZE 16
#define TASK_STACK_WORDS 256

typedef struct Task Task;

struct Task {
    uint32_t *stack_pointer;
    Task *next; /* in a ring of all tasks */
    unsigned priority;
    volatile bool waiting;
    uint32_t ticks_to_wait; /* 0 to wait for task_wake() */
    bool woken;
    uint32_t serial; /* tells apart tasks that have used the same block */
    char name[TASK_NAME_SIZE];
    _Alignas(8) uint32_t stack[TASK_STACK_WORDS];
};

extern Task *volatile current_task;

/* A higher priority is more urgent; 0 is the idle task's. The task ends when `entry` returns. */
void task_start(Task *task, const char *name, unsigned priority, void (*entry)(void));

void task_sleep(uint32_t ticks);

/* Returns at once if the task has been woken since its last wait. */
void task_wait(void);

/* Also for interrupt handlers. */
void task_wake(Task *task);

/* The firmware's SysTick handler calls this. */
void kernel_tick(void);

/* Starts the tick. The caller becomes the task "idle", which calls `when_idle` over and over. */
_Noreturn void kernel_run(uint32_t tick_hertz, void (*when_idle)(void));
