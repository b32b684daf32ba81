/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel.h"

#include "board.h"

#include <stddef.h>

#define RETURN_TO_TASK 0xFFFFFFFDU
#define NO_CALLER UINT32_MAX
#define XPSR_THUMB (1U << 24)
#define CONTROL_USE_PSP 2U
#define PENDSV_LEAST_URGENT (0xFFU << 16)

/* What a task that does not run has on its stack: our part, then the core's exception frame. */
typedef struct {
    uint32_t r4_to_r11[8], exception_return;
    uint32_t r0, r1_to_r3[3], r12, lr, pc, xpsr;
} SavedState;

Task *volatile current_task;
Task *idle_task;

static Task idle = {.next = &idle, .name = "idle"};

static inline __attribute__((always_inline)) void mask_interrupts(void)
{
    __asm__ volatile("cpsid i" ::: "memory");
}

static inline __attribute__((always_inline)) void unmask_interrupts(void)
{
    __asm__ volatile("cpsie i\n isb" ::: "memory");
}

/* Ends a stretch with interrupts masked, and lets the most urgent task run. */
static void reschedule(void)
{
    if (current_task)
        SCB_ICSR = ICSR_PENDSVSET;
    unmask_interrupts();
}

/* Among equals, the first after the current task. */
static Task *most_urgent(void)
{
    Task *first = current_task->next, *best = &idle, *task = first;
    do {
        if (!task->waiting && task->priority > best->priority)
            best = task;
        task = task->next;
    } while (task != first);
    return best;
}

__attribute__((used)) static uint32_t *switch_task(uint32_t *stack_pointer)
{
    current_task->stack_pointer = stack_pointer;
    current_task = most_urgent();
    return current_task->stack_pointer;
}

#ifdef __ARM_FP
#define IF_FPU_IN_USE(instruction) "tst lr, #16\n it eq\n" instruction "\n"
#else
#define IF_FPU_IN_USE(instruction)
#endif

/* In instructions that ARMv6-M has too. */
__attribute__((naked)) void pendsv_handler(void)
{
    /* clang-format off */
    __asm__ volatile(".syntax unified\n"
                     "mrs r0, psp\n"
                     IF_FPU_IN_USE("vstmdbeq r0!, {s16-s31}")
                     "subs r0, #36\n"
                     "mov r1, r0\n"
                     "stmia r1!, {r4-r7}\n"
                     "mov r2, r8\n mov r3, r9\n stmia r1!, {r2, r3}\n"
                     "mov r2, r10\n mov r3, r11\n stmia r1!, {r2, r3}\n"
                     "mov r2, lr\n str r2, [r1]\n"

                     "push {r0, lr}\n"
                     ".cfi_adjust_cfa_offset 8\n .cfi_rel_offset lr, 4\n"
                     "bl switch_task\n"

                     "ldmia r0!, {r4-r7}\n"
                     "ldmia r0!, {r2, r3}\n mov r8, r2\n mov r9, r3\n"
                     "ldmia r0!, {r1-r3}\n mov r10, r1\n mov r11, r2\n mov lr, r3\n"
                     IF_FPU_IN_USE("vldmiaeq r0!, {s16-s31}")
                     "msr psp, r0\n"
                     ".cfi_restore lr\n"
                     "add sp, #8\n"
                     ".cfi_adjust_cfa_offset -8\n"
                     "bx lr");
    /* clang-format on */
}

static void run_task(void (*entry)(void))
{
    entry();

    mask_interrupts();
    Task *previous = &idle;
    while (previous->next != current_task)
        previous = previous->next;
    previous->next = current_task->next;
    reschedule();
}

void task_start(Task *task, const char *name, unsigned priority, void (*entry)(void))
{
    static uint32_t tasks_started;

    SavedState *state = (SavedState *)(task->stack + TASK_STACK_WORDS) - 1;
    state->exception_return = RETURN_TO_TASK;
    state->r0 = (uint32_t)entry;
    state->lr = NO_CALLER;
    state->pc = (uint32_t)run_task & ~1U;
    state->xpsr = XPSR_THUMB;

    task->stack_pointer = (uint32_t *)state;
    task->priority = priority;
    task->waiting = task->woken = false;
    task->ticks_to_wait = 0;
    for (size_t i = 0; i < TASK_NAME_SIZE; i++)
        task->name[i] = *name ? *name++ : '\0';

    mask_interrupts();
    task->serial = ++tasks_started;
    task->next = idle.next;
    idle.next = task;
    reschedule();
}

void task_sleep(uint32_t ticks)
{
    mask_interrupts();
    current_task->ticks_to_wait = ticks;
    current_task->waiting = ticks > 0;
    reschedule();
}

void task_wait(void)
{
    mask_interrupts();
    current_task->waiting = !current_task->woken;
    reschedule();
    current_task->woken = false;
}

void task_wake(Task *task)
{
    mask_interrupts();
    task->woken = true;
    task->waiting = task->ticks_to_wait > 0;
    reschedule();
}

void kernel_tick(void)
{
    for (Task *task = idle.next; task != &idle; task = task->next) {
        if (task->ticks_to_wait > 0 && --task->ticks_to_wait == 0)
            task->waiting = false;
    }
    if (most_urgent() != current_task)
        SCB_ICSR = ICSR_PENDSVSET;
}

void kernel_run(uint32_t tick_hertz, void (*when_idle)(void))
{
    /* The idle task keeps the stack that it is on, which leaves its own for the handlers. */
    uint32_t scratch;
    __asm__ volatile(".syntax unified\n"
                     "mov %0, sp\n msr psp, %0\n"
                     "mrs %0, control\n orrs %0, %1\n msr control, %0\n isb\n"
                     "msr msp, %2"
                     : "=&l"(scratch)
                     : "l"(CONTROL_USE_PSP), "l"(idle.stack + TASK_STACK_WORDS)
                     : "cc", "memory");
    SCB_SHPR3 |= PENDSV_LEAST_URGENT;

    mask_interrupts();
    current_task = idle_task = &idle;
    systick_start(tick_hertz);
    reschedule();
    for (;;)
        when_idle();
}
