/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the user asks of a capture. */
#pragma once

#include "base/number.h"
#include "target/target.h"

#define DEFAULT_BUDGET_PERCENT 5.0
#define AUTOMATIC_METHOD "auto"
#define MAX_WATCHES 16

typedef struct {
    const char *method;    /* AUTOMATIC_METHOD, or one of sampling_method_names() */
    double rate;           /* mean samples a second; 0 for as many as the link gives */
    double budget_percent; /* most of the time that halting may stop the core */
    Nanoseconds duration;  /* 0: until stopped */
    bool stacks;           /* of each sample, for which the core must halt */
    bool tasks, exceptions;
    bool calls, timing; /* from the tables of the firmware runtime */

    /* The caller resumes halted cores once the capture has started, and halts them again after it.
     */
    bool run_halted_core;

    const char *from, *until; /* places in the code, between which to count; each may be NULL */
    uint64_t passes;          /* from one to the other, after which to end; 0 for no limit */

    const char *watches[MAX_WATCHES + 1]; /* expressions; ends with NULL */
    bool watches_given;                   /* by the present command */

    AddressRange stack_memory; /* which the user vouches for; may be empty */
} CaptureOptions;

/* What to sample. Borrowed only while the capture starts. */
typedef struct {
    GPtrArray *targets;       /* Target; those that are not examined yet join when they are */
    const char *const *elves; /* as symbols_open() takes them */
    const GArray *kernels;    /* RtosDescription: the user's, the latest first; for `tasks` */
} CaptureSubject;

static inline bool capture_method_is_automatic(const CaptureOptions *options)
{
    return g_str_equal(options->method, AUTOMATIC_METHOD);
}

static inline bool capture_has_region(const CaptureOptions *options)
{
    return options->from || options->until;
}

/* Free with g_strfreev(). */
GStrv sampling_method_names(void);
bool sampling_method_halts(const char *name);

/* Whether it needs Target.trace_port. */
bool sampling_method_traces(const char *name);

/* Whether the core, its probe and the options allow such a method. Changes nothing. */
bool sampling_check_trace(Target *target, const CaptureOptions *options, GError **error);
