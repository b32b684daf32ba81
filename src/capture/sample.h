/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a capture produces: timed, weighted samples, and gaps where there are none. */
#pragma once

#include "profile/profile.h"

typedef struct {
    Nanoseconds time;   /* by the host's clock; within a burst, from the burst's start */
    Nanoseconds weight; /* the run time that it stands for */

    uint64_t pc;
    uint64_t *stack; /* NULL, or as in a SampleKey; it belongs to the burst */
    unsigned depth;
    bool cut;
    bool has_pc;
    bool asleep;

    /* For whom the core worked, where that was asked for. */
    bool has_exception;
    bool idle_task;
    unsigned exception; /* 0 in thread mode */
    uint64_t handler;   /* its entry in the vector table; 0 when unknown */
    const char *task;   /* borrowed; NULL when not measured */

    /* Where Burst.readings has the context words around it; the same if the core was halted. */
    unsigned before, after;
} Sample;

/* A stretch of time in which one core ran, apart from the profiler's own halts. */
typedef struct {
    Nanoseconds start, end;
    Nanoseconds stopped;   /* by those halts */
    Nanoseconds unsampled; /* run time at the start that no sample could reach */
    unsigned halts, lost;
    const Sample *samples;
    unsigned count;
} Run;

static inline Nanoseconds run_time(const Run *run)
{
    return run->end - run->start - run->stopped;
}

/* A read of the core's sleep state between two reads of its PC. It is not a sample. */
typedef struct {
    uint64_t pc; /* the first */
    bool has_pc, same_pc, asleep;
} SleepCheck;

/* The key that a sample has in a profile. It borrows from the sample. */
static inline SampleKey sample_key(const Sample *sample, unsigned core)
{
    SampleKind awake = sample->has_pc ? SAMPLE_BUSY : SAMPLE_INVALID;
    return (SampleKey){
        .kind = sample->asleep ? SAMPLE_ASLEEP : awake,
        .core = core,
        .exception = sample->has_exception ? (int)sample->exception : EXCEPTION_NOT_MEASURED,
        .handler = sample->handler,
        .task = sample->task,
        .idle_task = sample->idle_task,
        .cut = sample->stack && sample->cut,
        .depth = sample->stack ? sample->depth : sample->has_pc,
        .stack = sample->stack ?: &sample->pc,
    };
}
