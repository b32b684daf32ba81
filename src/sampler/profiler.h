/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs captures, one at a time, each on a thread of its own, and adds up their results.
 * Call these functions from the main thread.
 */
#pragma once

#include "base/number.h"
#include "profile/profile.h"
#include "target/target.h"

#define DEFAULT_BUDGET_PERCENT 5.0

typedef struct {
    const char *method;    /* "auto", or one of sampling_method_names() */
    double rate;           /* mean samples a second; 0 for as many as the link gives */
    double budget_percent; /* most of the time that halting may stop the core */
    Nanoseconds duration;  /* 0: until stopped */
    bool stacks;           /* of each sample, for which the core must halt */
    bool tasks, exceptions;
    bool calls, timing;   /* from the tables of the firmware runtime */
    bool run_halted_core; /* and halt it again afterwards; else sample whenever it runs */

    const char *from, *until; /* addresses or functions, between which to count; each may be NULL */
    uint64_t passes;          /* from one to the other, after which to end; 0 for no limit */

    AddressRange stack_memory; /* which the user vouches for; may be empty */
} CaptureOptions;

/* What to sample. Borrowed only while the capture starts. */
typedef struct {
    GPtrArray *targets;       /* Target; those that are not examined yet join when they are */
    const char *const *elves; /* as symbols_open() takes them */
    const GArray *kernels;    /* RtosDescription: the user's, the latest first; for `tasks` */
} CaptureSubject;

/* Of all runs since the last reset, the current one included. */
typedef struct {
    bool running;
    const char *method; /* NULL before the first run */
    Nanoseconds elapsed;
    Nanoseconds core_elapsed, time, stopped; /* summed over the cores, as are the counts */
    uint64_t samples, invalid, lost, halts;
    int64_t asleep; /* or NOT_MEASURED */
} ProfilerStatus;

typedef struct Profiler Profiler;

/* Free with g_strfreev(). */
GStrv sampling_method_names(void);
bool sampling_method_halts(const char *name);

/* Whether it needs Target.trace_port. */
bool sampling_method_traces(const char *name);

/* Whether the core, its probe and the options allow such a method. Changes nothing. */
bool sampling_check_trace(Target *target, const CaptureOptions *options, GError **error);

Profiler *profiler_new(void);
void profiler_free(Profiler *profiler); /* stops a capture first */

/* Picks the method, logs which and why, and starts. After a failure the target is as it was. */
bool profiler_start(Profiler *profiler, const CaptureSubject *subject,
                    const CaptureOptions *options, GError **error);

/* Whether a capture has been started and not yet stopped. */
bool profiler_active(const Profiler *profiler);

/* Whether that capture has ended by itself, at its duration or its last pass. Stop it then. */
bool profiler_ended(Profiler *profiler);

/*
 * Ends the capture, if any, and restores the target. Its samples are kept even when this reports
 * the error that cut it short.
 */
bool profiler_stop(Profiler *profiler, GError **error);

/* Forgets all samples. A capture goes on. */
void profiler_reset(Profiler *profiler);

/* Cheap enough for a progress line. */
ProfilerStatus profiler_status(Profiler *profiler);

/* A copy of all that has been sampled. */
Profile *profiler_snapshot(Profiler *profiler);

/* A snapshot with fresh code witnesses, and then a reset: for a live view. */
Profile *profiler_take(Profiler *profiler);

/* Fails, saying why, if no sample has an address. */
bool profiler_check_usable(Profiler *profiler, GError **error);
