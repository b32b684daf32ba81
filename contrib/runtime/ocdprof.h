/* SPDX-License-Identifier: MIT */
/* The firmware's side of ocdprof: exact call counts, timing, and gmon.out without a probe. */
#ifndef OCDPROF_H
#define OCDPROF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Sizes. Give every file the same ones. */
#ifndef OCDPROF_ARCS
#define OCDPROF_ARCS 256 /* pairs of call site and callee; a power of two */
#endif
#ifndef OCDPROF_BINS
#define OCDPROF_BINS 1024 /* of the histogram */
#endif
#ifndef OCDPROF_FUNCTIONS
#define OCDPROF_FUNCTIONS 64 /* that can be timed; a power of two */
#endif
#ifndef OCDPROF_DEPTH
#define OCDPROF_DEPTH 24 /* nested calls that a shadow stack holds */
#endif

/* Keeps -pg and -finstrument-functions out of a function. Naked functions need it. */
#define OCDPROF_EXEMPT __attribute__((no_instrument_function))

#ifdef __cplusplus
extern "C" {
#endif

/* Profiling on the target alone. */

/* Starts afresh, with a histogram of the code from `low` up to `high`. */
void monstartup(uintptr_t low, uintptr_t high);

/* 0 pauses the histogram and the call counts, and anything else resumes them. */
void moncontrol(int mode);

/* Pauses, and writes gmon.out by semihosting. Without a debugger it only pauses. */
void _mcleanup(void);

/* Set this where _mcleanup() cannot tell by itself: on a Cortex-M0, or in unprivileged code. */
extern volatile bool ocdprof_debugger_attached;

/*
 * Defines the interrupt handler `name`, which takes a sample and then runs the block that follows:
 *
 *     OCDPROF_TIMER_HANDLER(SysTick_Handler) { HAL_IncTick(); }
 */
#define OCDPROF_TIMER_HANDLER(name)                                                                \
    OCDPROF_C_LINKAGE __attribute__((used)) void name##_body(void);                                \
    OCDPROF_C_LINKAGE OCDPROF_EXEMPT __attribute__((naked)) void name(void)                        \
    {                                                                                              \
        __asm__("mov r0, lr\n mov r1, sp\n push {r0, lr}\n"                                        \
                "bl ocdprof_take_sample\n bl " #name "_body\n pop {r0, pc}");                      \
    }                                                                                              \
    void name##_body(void)

/* For `period`: whatever SysTick's reload register holds when the file is written. */
#define OCDPROF_SYSTICK_PERIOD 0

/* The timer counts at `hertz`, and interrupts every `period` counts. */
void ocdprof_describe_timer(uint32_t hertz, uint32_t period);

/* What a gmon.out lacks. */
enum {
    OCDPROF_WRITE_FAILED = 1 << 0,
    OCDPROF_CALLS_DROPPED = 1 << 1,   /* OCDPROF_ARCS is too small */
    OCDPROF_COUNT_OVERFLOW = 1 << 2,  /* a bin or an arc has passed 2^32 - 1 */
    OCDPROF_SAMPLES_OUTSIDE = 1 << 3, /* the range that monstartup() was given */
    OCDPROF_RATE_UNKNOWN = 1 << 4,    /* so the file counts samples, not seconds */
};

/* Returns whether it has written all the bytes. */
typedef bool (*OcdprofWrite)(void *context, const void *bytes, size_t size);

/* Pauses, and passes gmon.out to `write` piece by piece. Returns 0, or flags from above. */
unsigned ocdprof_write_gmon(OcdprofWrite write, void *context);

/* Entry and exit timing. */

/* Calibrates the hooks and starts them on DWT_CYCCNT. Fails on a core that has none. */
bool ocdprof_timing_start(void);

/* The same on a clock that counts up from 0 to `highest`, and then starts over. */
void ocdprof_timing_start_on(uint32_t (*read_clock)(void), uint32_t highest);

/* Call this if the clock could go all the way round between two instrumented calls or returns. */
void ocdprof_timing_tick(void);

/* Private. */
typedef struct {
    int64_t self, callees;
    uintptr_t function, hook_site, sp, exception;
} OcdprofFrame;

/* The calls that one task has open. It starts as all zero. */
typedef struct {
    uint32_t depth, excess;
    OcdprofFrame frames[OCDPROF_DEPTH];
} OcdprofStack;

/* For the scheduler: the task that owns `stack` runs next. NULL is the stack that main() had. */
void ocdprof_timing_switch(OcdprofStack *stack);

#ifdef __cplusplus
}
#define OCDPROF_C_LINKAGE extern "C"
#else
#define OCDPROF_C_LINKAGE
#endif

#endif
