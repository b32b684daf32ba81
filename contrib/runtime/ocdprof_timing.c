/* SPDX-License-Identifier: MIT */
/*
 * The hooks of -finstrument-functions. Each reads the clock as it begins and again as it ends, and
 * only the time between two hooks is charged, to the call that is innermost then. What a hook costs
 * outside its two readings is the same every time: that is calibrated, and taken off.
 */
#include "ocdprof_private.h"

#ifdef CORTEX_M

_Static_assert(IS_CAPACITY(OCDPROF_FUNCTIONS),
               "OCDPROF_FUNCTIONS must be a power of two, from 2 to 65536");

#define DWT_CTRL REGISTER(0xE0001000)
#define DWT_CYCCNT REGISTER(0xE0001004)
#define DWT_LAR REGISTER(0xE0001FB0)
#define DWT_LSR REGISTER(0xE0001FB4)
#define DEMCR REGISTER(0xE000EDFC)

#define DWT_CTRL_CYCCNTENA 1U
#define DWT_LSR_LOCKED 2U
#define CORESIGHT_UNLOCK 0xC5ACCE55U
#define DEMCR_TRCENA (1U << 24)

/* Times are in these parts of a tick, since on a slow clock a hook costs less than one. */
#define PARTS 64

/* Unlikely in RAM that the start-up code has yet to clear. */
#define STARTED 0x54494D45U

typedef struct {
    uint32_t epoch; /* a row of another epoch is free */
    uint32_t function;
    uint32_t calls, outermost; /* the latter leaves out recursive calls, as do the last three */
    int64_t self, total, shortest, longest;
} Row;

typedef struct {
    uint32_t epoch;   /* the host's. Bit 0 picks the bank that is written; the other stands still */
    uint32_t writing; /* 1 + the bank, while a row is being changed */
    uint32_t started;
    uint32_t dropped, too_deep, abandoned; /* calls */
    Row banks[2][OCDPROF_FUNCTIONS];
} TimingTable;

volatile TimingTable ocdprof_timing;
USED const Label ocdprof_timing_label = {"ocdtime", TABLE_VERSION, OCDPROF_FUNCTIONS,
                                         &ocdprof_timing};

static struct {
    uint32_t (*read_clock)(void);
    uint32_t period;                   /* of the clock, modulo 2^32 */
    uint32_t reading;                  /* at the end of the last hook */
    int32_t cost_inside, cost_outside; /* of a call's hooks, to itself and to its caller */
    int32_t cost_of_tick;              /* or of a switch */
    volatile bool in_hook;
    bool calibrating;
    OcdprofStack *task;
    OcdprofStack handlers, first_task;
} timer;

INLINE OcdprofFrame *top_of(OcdprofStack *stack)
{
    return stack->depth ? &stack->frames[stack->depth - 1] : NULL;
}

INLINE void charge(int64_t time)
{
    OcdprofFrame *running = top_of(timer.handlers.depth ? &timer.handlers : timer.task);
    if (running)
        running->self += time;
}

/* Fails before the start, and within another hook: under an NMI, or in an instrumented clock. */
INLINE bool begin_hook(uintptr_t *interrupts)
{
    if (ocdprof_timing.started != STARTED || timer.in_hook)
        return false;
    *interrupts = mask_interrupts();
    timer.in_hook = true;
    uint32_t now = timer.read_clock();
    uint32_t ticks = now - timer.reading + (now < timer.reading ? timer.period : 0);
    charge((int64_t)ticks * PARTS);
    return true;
}

INLINE void end_hook(uintptr_t interrupts)
{
    timer.reading = timer.read_clock();
    timer.in_hook = false;
    restore_interrupts(interrupts);
}

INLINE volatile Row *find_row(uint32_t epoch, uint32_t function)
{
    uint32_t index = FIRST_ROW(function, OCDPROF_FUNCTIONS);
    for (uint32_t last = index + MOST_PROBES(OCDPROF_FUNCTIONS); index < last; index++) {
        volatile Row *row = &ocdprof_timing.banks[epoch & 1][index % OCDPROF_FUNCTIONS];
        if (row->epoch != epoch || row->function == 0) {
            row->calls = row->outermost = 0;
            row->self = row->total = 0;
            row->function = function;
            row->epoch = epoch;
        }
        if (row->function == function)
            return row;
    }
    return NULL;
}

INLINE void record(const OcdprofFrame *frame, bool recursive)
{
    uint32_t epoch = ocdprof_timing.epoch;
    ocdprof_timing.writing = 1 + (epoch & 1);
    volatile Row *row = find_row(epoch, frame->function);
    if (row && !recursive) {
        int64_t total = frame->self + frame->callees;
        if (row->outermost == 0 || total < row->shortest)
            row->shortest = total;
        if (row->outermost == 0 || total > row->longest)
            row->longest = total;
        row->total += total;
        row->outermost++;
    }
    if (row) {
        row->self += frame->self;
        row->calls++;
    } else {
        ocdprof_timing.dropped++;
    }
    ocdprof_timing.writing = 0;
}

/* Handlers share a stack. NULL where the frame before is one that was interrupted, or none. */
INLINE OcdprofFrame *caller_of(OcdprofStack *stack, OcdprofFrame *frame)
{
    return frame > stack->frames && frame[-1].exception == frame->exception ? frame - 1 : NULL;
}

/* Ends the calls from the innermost up to `last`. */
OCDPROF_EXEMPT static void ocdprof_end_calls(OcdprofStack *stack, const OcdprofFrame *last)
{
    for (OcdprofFrame *frame = top_of(stack);; frame--) {
        OcdprofFrame *caller = caller_of(stack, frame), *namesake = caller;
        while (namesake && namesake->function != frame->function)
            namesake = caller_of(stack, namesake);
        if (!timer.calibrating)
            record(frame, namesake);
        if (caller)
            caller->callees += frame->self + frame->callees;
        stack->depth--;
        if (frame == last)
            return;
    }
}

/* NULL if the code that runs now has no call open. */
INLINE OcdprofFrame *innermost(OcdprofStack *stack, uint32_t exception)
{
    OcdprofFrame *top = top_of(stack);
    return top && top->exception == exception ? top : NULL;
}

/*
 * Ends the calls that a longjmp() or a throw has left: those deeper in the real stack than the one
 * that begins, and an earlier one in its very place. Inlined calls share their host's SP.
 */
INLINE void end_abandoned(OcdprofStack *stack, uint32_t exception, uintptr_t sp, uintptr_t site)
{
    const OcdprofFrame *outermost = NULL;
    OcdprofFrame *frame = innermost(stack, exception);
    for (; frame && frame->sp <= sp; frame = caller_of(stack, frame)) {
        if (frame->sp < sp || frame->hook_site == site)
            outermost = frame;
    }
    if (outermost) {
        ocdprof_timing.abandoned += (uint32_t)(top_of(stack) - outermost) + 1;
        stack->excess = 0;
        ocdprof_end_calls(stack, outermost);
    }
}

/* An exit hook may be a tail call, which has the caller's SP: but never one above that. */
INLINE OcdprofFrame *find_call(OcdprofStack *stack, uint32_t exception, uintptr_t function,
                               uintptr_t sp)
{
    for (OcdprofFrame *frame = innermost(stack, exception), *caller; frame; frame = caller) {
        caller = caller_of(stack, frame);
        if (frame->function == function && (!caller || caller->sp >= sp))
            return frame;
    }
    return NULL;
}

/* Weak, so that the compiler calls them in the calibration as it does from any other file. */
#define HOOK(name)                                                                                 \
    void name(void *function, void *call_site);                                                    \
    OCDPROF_EXEMPT USED __attribute__((weak, noinline)) void name(                                 \
        void *function, __attribute__((unused)) void *call_site)

#define CALLER_SP() ((uintptr_t)__builtin_dwarf_cfa())

HOOK(__cyg_profile_func_enter)
{
    uintptr_t interrupts;
    if (!begin_hook(&interrupts))
        return;
    uintptr_t site = (uintptr_t)__builtin_return_address(0);
    uint32_t exception = SPECIAL_REGISTER(ipsr);
    OcdprofStack *stack = exception ? &timer.handlers : timer.task;
    end_abandoned(stack, exception, CALLER_SP(), site);
    charge(-timer.cost_outside);

    if (stack->depth < OCDPROF_DEPTH) {
        OcdprofFrame *frame = &stack->frames[stack->depth++];
        frame->self = frame->callees = 0;
        frame->function = (uintptr_t)function;
        frame->hook_site = site;
        frame->sp = CALLER_SP();
        frame->exception = exception;
    } else {
        stack->excess++;
        ocdprof_timing.too_deep++;
    }
    charge(-timer.cost_inside);
    end_hook(interrupts);
}

HOOK(__cyg_profile_func_exit)
{
    uintptr_t interrupts;
    if (!begin_hook(&interrupts))
        return;
    uint32_t exception = SPECIAL_REGISTER(ipsr);
    OcdprofStack *stack = exception ? &timer.handlers : timer.task;
    const OcdprofFrame *frame;
    if (stack->excess && CALLER_SP() <= stack->frames[OCDPROF_DEPTH - 1].sp) {
        stack->excess--;
    } else if ((frame = find_call(stack, exception, (uintptr_t)function, CALLER_SP()))) {
        ocdprof_timing.abandoned += (uint32_t)(top_of(stack) - frame);
        stack->excess = 0;
        ocdprof_end_calls(stack, frame);
    }
    end_hook(interrupts);
}

OCDPROF_EXEMPT __attribute__((noinline)) void ocdprof_timing_tick(void)
{
    uintptr_t interrupts;
    if (!begin_hook(&interrupts))
        return;
    charge(-timer.cost_of_tick);
    end_hook(interrupts);
}

OCDPROF_EXEMPT void ocdprof_timing_switch(OcdprofStack *stack)
{
    uintptr_t interrupts;
    bool timing = begin_hook(&interrupts);
    if (timing)
        charge(-timer.cost_of_tick);
    timer.task = stack ? stack : &timer.first_task;
    if (timing)
        end_hook(interrupts);
}

/* The model of a small function, without and with what -finstrument-functions adds. */
OCDPROF_EXEMPT static uint32_t ocdprof_plain_model(uint32_t value)
{
    __asm__ volatile("" : "+r"(value));
    return value;
}

OCDPROF_EXEMPT static uint32_t ocdprof_hooked_model(uint32_t value)
{
    void *self = __extension__(void *) ocdprof_hooked_model;
    __cyg_profile_func_enter(self, __builtin_return_address(0));
    __asm__ volatile("" : "+r"(value));
    __cyg_profile_func_exit(self, __builtin_return_address(0));
    return value;
}

OCDPROF_EXEMPT static uint32_t ocdprof_ticking_model(uint32_t value)
{
    ocdprof_timing_tick();
    return value;
}

/* Leaves the time of PARTS calls in the first frame. Its ticks are the parts of one call. */
OCDPROF_EXEMPT __attribute__((noinline)) static void ocdprof_measure(uint32_t (*model)(uint32_t))
{
    uint32_t (*volatile opaque)(uint32_t) = model;
    __cyg_profile_func_enter(&timer, NULL);
    for (uint32_t i = 0; i < PARTS; i++)
        opaque(i);
    __cyg_profile_func_exit(&timer, NULL);
    __asm__ volatile(""); /* no tail call */
}

OCDPROF_EXEMPT void ocdprof_timing_start_on(uint32_t (*read_clock)(void), uint32_t highest)
{
    keep_label(&ocdprof_timing_label);
    uintptr_t interrupts = mask_interrupts();
    OcdprofStack *task = timer.task ? timer.task : &timer.first_task;
    timer.task = &timer.first_task;
    timer.first_task.depth = timer.first_task.excess = 0;
    timer.handlers.depth = timer.handlers.excess = 0;
    timer.read_clock = read_clock;
    timer.period = highest + 1;
    timer.cost_inside = timer.cost_outside = timer.cost_of_tick = 0;
    timer.calibrating = true;
    ocdprof_timing.started = STARTED;

    const OcdprofFrame *loop = (SPECIAL_REGISTER(ipsr) ? &timer.handlers : timer.task)->frames;
    ocdprof_measure(ocdprof_hooked_model); /* fills the caches */
    ocdprof_measure(ocdprof_plain_model);
    int64_t plain = loop->self;
    ocdprof_measure(ocdprof_ticking_model);
    timer.cost_of_tick = (int32_t)((loop->self - plain) / PARTS);
    ocdprof_measure(ocdprof_hooked_model);
    timer.cost_inside = (int32_t)(loop->callees / PARTS);
    timer.cost_outside = (int32_t)((loop->self - plain) / PARTS);

    timer.calibrating = false;
    timer.task = task;
    restore_interrupts(interrupts);
}

#if __ARM_ARCH_ISA_THUMB >= 2

OCDPROF_EXEMPT static uint32_t ocdprof_read_cycles(void)
{
    return DWT_CYCCNT;
}

OCDPROF_EXEMPT bool ocdprof_timing_start(void)
{
    DEMCR |= DEMCR_TRCENA;
    if (DWT_LSR & DWT_LSR_LOCKED)
        DWT_LAR = CORESIGHT_UNLOCK;
    DWT_CTRL |= DWT_CTRL_CYCCNTENA;
    uint32_t before = DWT_CYCCNT;
    __asm__ volatile("dsb\n isb");
    if (DWT_CYCCNT == before)
        return false;
    ocdprof_timing_start_on(ocdprof_read_cycles, UINT32_MAX);
    return true;
}

#else

OCDPROF_EXEMPT bool ocdprof_timing_start(void)
{
    return false;
}

#endif

#endif
