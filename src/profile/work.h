/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The work that firmware did during a capture: passes of a region, and watched variables. */
#pragma once

#include "base/clock.h"

#include <glib.h>
#include <stdbool.h>

#define WORK_BATCHES 32

typedef struct {
    uint64_t units;
    Nanoseconds time;
} WorkBatch;

/*
 * Units of work and the run time that they took. Neighbouring units are alike, so the interval for
 * their mean comes from the spread of consecutive batches. Batches double in length when all are
 * full. Starts as all zero.
 */
typedef struct {
    WorkBatch total;
    WorkBatch batches[WORK_BATCHES];
    unsigned used;

    /* Private. */
    Nanoseconds batch_time; /* at which a batch is full */
    bool within_unit;       /* the last batch is kept open until a unit ends */
} Work;

/* In `time` more, `units` more were completed, which may be none. */
void work_add(Work *work, uint64_t units, Nanoseconds time);

/* The passes of a region that ran to their end. Their count and total time are in `work.total`. */
typedef struct {
    Work work;
    Nanoseconds shortest, longest;
    bool partial; /* merged with a run that has no region */
} Passes;

/* `duration` is run time: it leaves out the profiler's halts, and gaps. */
void passes_add(Passes *passes, Nanoseconds duration);
void passes_merge(Passes *passes, const Passes *other);

typedef enum {
    WATCH_UNSIGNED,
    WATCH_SIGNED,
    WATCH_FLOAT, /* IEEE 754, of 32 or 64 bits */
} WatchKind;

/* A variable that was read along with the samples. Values are its raw bits, zero-extended. */
typedef struct {
    char *name;
    WatchKind kind;
    unsigned bits; /* 1 to 64 */
    uint64_t readings;
    uint64_t first, last, min, max;
    Work increase;  /* allowing for wraps; meaningful if watch_is_counter() */
    bool decreased; /* by a step that no wrap explains */
    bool partial;   /* merged with a run that did not watch it */
} Watch;

/* For the first reading after a reset, or after a gap in which the core may have run. */
#define WATCH_RESTART (-1)

/* `run_time` is the core's since the previous reading, or WATCH_RESTART. */
void watch_add_reading(Watch *watch, uint64_t value, Nanoseconds run_time);

/* `other` is of a later run. */
void watch_merge(Watch *watch, const Watch *other);

bool watch_is_counter(const Watch *watch);

/* The number that the bits of a value stand for. */
long double watch_number(const Watch *watch, uint64_t value);
