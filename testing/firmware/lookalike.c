/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * No kernel, but the variables of one, which the flags choose. The current task is "first" for half
 * of the time, "second" for 30 %, and the idle task for the rest. With -DWILD the pointer strays.
 * With -DHEAP=ADDRESS the second task's block is there, outside the ELF's sections. With -DCORES=2
 * core 1 always runs "second", if the kernel has a pointer for it; with -DON_CORE_1 it runs the
 * kernel.
 */
#include "burn.h"
#if defined(CORES) || defined(ON_CORE_1)
#include "second_core.h"
#endif

#ifndef SECOND_NAME
#define SECOND_NAME "second"
#endif

#if defined(FREERTOS)
#define IDLE_NAME "IDLE"
#define NAMED(text) {.pcTaskName = text}
typedef struct Block {
    void *stack;
    char odd, pcTaskName[10];
} Block;
#ifdef SMP
Block *volatile pxCurrentTCBs[2];
#define CURRENT pxCurrentTCBs[0]
#define OTHER pxCurrentTCBs[1]
#elif defined(OLD_ESP_IDF)
Block *volatile pxCurrentTCB[2];
#define CURRENT pxCurrentTCB[0]
#define OTHER pxCurrentTCB[1]
#else
Block *volatile pxCurrentTCB;
#define CURRENT pxCurrentTCB
#endif

#elif defined(ZEPHYR)
#define IDLE_NAME "idle"
typedef struct Block {
    uint64_t base;
#ifdef CONFIG_THREAD_NAME
#define NAMED(text) {.name = text}
    char name[32];
#else
#define NAMED(text) {0}
#endif
} Block;
struct {
    struct {
        uint32_t nested;
        Block *volatile current;
    } cpus[2];
} _kernel;
#define CURRENT _kernel.cpus[0].current
#define OTHER _kernel.cpus[1].current

#elif defined(THREADX_SMP)
#define IDLE_NAME "IDLE"
#define NAMED(text) {text}
typedef struct Block {
    const char *tx_thread_name;
} Block;
Block *volatile _tx_thread_current_ptr[2];
#define CURRENT _tx_thread_current_ptr[0]
#define OTHER _tx_thread_current_ptr[1]

#else
#define IDLE_NAME "lazy"
#define NAMED(text) {.about.label = (text)}
typedef struct Block {
    uint32_t number;
    union {
        struct {
            uint32_t flags;
            const char *label;
        } about;
    };
} Block;
static struct {
    uint32_t ticks;
    Block *volatile running;
    void *volatile untyped;
} scheduler;
#define CURRENT scheduler.running
#endif

Block first_block = NAMED("first"), second_block = NAMED(SECOND_NAME);
Block z_idle_threads[1] = {NAMED(IDLE_NAME)};

static void run(uintptr_t block, uint32_t microseconds)
{
    CURRENT = (Block *)block;
#ifdef UNTYPED
    scheduler.untyped = CURRENT;
#endif
    burn(microseconds * (CORE_HERTZ / 1000000));
}

#ifdef WILD
static void stray(void)
{
    static const uintptr_t peripheral = 0x40000000, nothing = 0x30000000;
    run(peripheral, 500);
    run(peripheral - 4, 500);
    run(nothing, 500);
    run(UINTPTR_MAX - 3, 500);
    run((uintptr_t)&first_block + 1, 500);
    static uintptr_t scattered;
    for (unsigned i = 0; i < 25; i++)
        run(nothing + (scattered += 4) % 0x100000, 100);
    run(0, 5000);
}
#endif

static Block *place_second(void)
{
#ifdef HEAP
    for (unsigned i = 0; i < sizeof second_block; i++)
        ((volatile char *)HEAP)[i] = ((char *)&second_block)[i];
    return (Block *)HEAP;
#else
    return &second_block;
#endif
}

static void schedule(void)
{
    Block *second = place_second();
    for (;;) {
        run((uintptr_t)&first_block, 5000);
        run((uintptr_t)second, 3000);
        run((uintptr_t)z_idle_threads, 2000);
#ifdef WILD
        stray();
#endif
    }
}

void second_main(void)
{
#ifdef ON_CORE_1
    SCB_SHPR3 = 0xFFU << 16; /* as a kernel sets PendSV's priority */
    schedule();
#elif defined(OTHER)
    OTHER = &second_block;
#endif
    for (;;)
        burn(1000);
}

int main(void)
{
#if defined(CORES) || defined(ON_CORE_1)
    launch_second_core();
#endif
#ifndef ON_CORE_1
    schedule();
#endif
    return 0;
}
