/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Stands in for a kernel that spins when it has nothing to do. In each millisecond a handler runs
 * on_tick(), and the task "worker" runs work(). The flags choose the kernel's variables.
 */
#include "burn.h"

typedef struct {
    const char *tx_thread_name;
    char pcTaskName[8];
} Block;

Block worker = {"worker", "worker"}, idle = {"IDLE", "IDLE"};
static volatile uint32_t ticks;

#ifdef THREADX
Block *volatile _tx_thread_current_ptr;
volatile uint32_t _tx_thread_system_state;
#define CURRENT _tx_thread_current_ptr
#define NESTING _tx_thread_system_state
#define IDLE 0
#define idle_loop _tx_thread_schedule
#else
Block *volatile pxCurrentTCB;
#define CURRENT pxCurrentTCB
#define IDLE (&idle)
#define idle_loop prvIdleTask
#endif

#define CORTEX_M (__ARM_ARCH_PROFILE == 'M')

DISTINCT void on_tick(void)
{
    burn(600);
}

DISTINCT void work(void)
{
    burn(800);
}

void systick_handler(void)
{
#if defined(NESTING) && !CORTEX_M
    NESTING++;
    on_tick();
    NESTING--;
#else
    on_tick();
#endif
    ticks++;
}

#if CORTEX_M || defined(__riscv)
#define start_ticks() systick_start(1000)
#define await_tick()                                                                               \
    for (uint32_t seen = ticks; ticks == seen;)                                                    \
    continue
#else
/* The simulated application cores take no interrupts, so these do what the core would. */
#ifdef __aarch64__
#define mask() __asm__ volatile("msr daifset, #2")
#define start_ticks() __asm__ volatile("msr daifclr, #2")
#else
#define mask() __asm__ volatile("cpsid i")
#define start_ticks() __asm__ volatile("cpsie i")
#endif
#define await_tick() (burn(2600), ({ mask(); }), systick_handler(), ({ start_ticks(); }))
#endif

#if defined(THREADX) && CORTEX_M
void pendsv_handler(void)
{
    CURRENT = IDLE;
    __asm__ volatile("__tx_ts_wait:" ::: "memory");
    await_tick();
    __asm__ volatile("__tx_ts_ready:" ::: "memory");
    CURRENT = &worker;
}

static void idle_loop(void)
{
    SCB_SHPR3 = 0xFFU << 16;
    SCB_ICSR = ICSR_PENDSVSET;
    __asm__ volatile("dsb; isb");
}
#else
DISTINCT void idle_loop(void)
{
    CURRENT = IDLE;
    await_tick();
    CURRENT = &worker;
}
#endif

int main(void)
{
    start_ticks();
    for (;;) {
        idle_loop();
        work();
    }
}
