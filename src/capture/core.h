/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One core's part in a capture. It holds the claim on the core, gets it ready to be sampled after
 * whatever has happened to it, and books its bursts. doc/architecture.md draws its states.
 * Every call needs the target's lock.
 */
#pragma once

#include "base/wakeup.h"
#include "capture/accounting.h"
#include "capture/annotate/context.h"
#include "capture/annotate/watch.h"
#include "capture/region.h"

typedef enum {
    CORE_ABSENT,   /* it was off at the start, and has no source yet */
    CORE_WAITING,  /* it does not run, is out of reach, or runs outside the region */
    CORE_RESUMING, /* it is halted, and its next burst resumes it */
    CORE_SAMPLING,
    CORE_DONE, /* its last pass is over, or it cannot come back */
} CoreState;

/* What all the cores of a capture have in common. */
typedef struct {
    CaptureOptions options;
    Symbols *symbols; /* the capture's own, since look-ups are not thread-safe */
    Feed *feed;
    Wakeup *wakeup; /* of the capture's thread */
} CaptureShared;

typedef enum {
    RESUME_NONE,
    RESUME_WANTED,
    RESUME_ANSWERED,
} ResumeRequest;

typedef struct {
    Claim claim;
    const CaptureShared *shared;
    Target *target;
    Rtos *rtos; /* or NULL; may be set before it opens */
    Accounting accounting;

    CoreState state;
    GapCause cause; /* of the gap, while it is not sampled */
    bool needs_prepare, needs_service;
    bool in_border_halt;       /* it stands at a border of the region, which counts as stopped */
    Nanoseconds running_since; /* it was last resumed or found running */
    Nanoseconds usual_run;     /* from a resume to the next stop, lately; 0 if unknown */
    Nanoseconds stall;         /* of the host or the link, since its last burst */
    Nanoseconds next_try, retry_delay;
    GError *outage; /* why it is out of reach */
    char *trouble;  /* the last failure, even if it has recovered */

    /* The debugger waits for the capture to resume the core. */
    _Atomic ResumeRequest resume_request;
    bool resume_taken;
    GError *resume_failure;
    Wakeup *resume_answered;

    Source *source;
    HaltHook *stacks; /* these may each be NULL */
    Context *context;
    Watches *watches;
    Region *region;
} CaptureCore;

/* When a burst was on the wire. Sample times are `start + scale * offset`. */
typedef struct {
    Nanoseconds start;
    double scale;
} BurstTime;

/* `index` is its number in the feed. These two need no lock. */
CaptureCore *capture_core_new(const CaptureShared *shared, unsigned index);
void capture_core_free(CaptureCore *core);

/* Chooses the method and sets the core up. After a failure it is as it was. Takes the lock. */
bool capture_core_open(CaptureCore *core, GError **error);

static inline bool capture_core_is_ready(const CaptureCore *core)
{
    return (core->state == CORE_SAMPLING || core->state == CORE_RESUMING) && !core->needs_service;
}

/* When it next wants to be serviced; INT64_MAX for never. */
Nanoseconds capture_core_service_due(const CaptureCore *core);

/* Finds out what the core does, and deals with that. No burst may be in flight. */
void capture_core_service(CaptureCore *core);

/* Whether a breakpoint or a semihosting request may halt it at any moment. */
bool capture_core_expects_stop(const CaptureCore *core);

/* Returns false after a failure, which has then been dealt with. */
bool capture_core_submit(CaptureCore *core, Burst *burst);

/* Follows the source's collect. `failure` may be NULL. */
void capture_core_book(CaptureCore *core, Burst *burst, BurstTime time, const GError *failure);

/* After the last burst: books the time up to `end`, and leaves resuming to the debugger. */
void capture_core_finish(CaptureCore *core, Nanoseconds end);

/* Tries once more to reach a core that has not come back from a failure. */
bool capture_core_reach(CaptureCore *core);

/* The last failure, even if the core has recovered from it; or NULL. */
const char *capture_core_trouble(const CaptureCore *core);

/* Restores the core. Fails if it never recovered, or is out of reach. */
bool capture_core_close(CaptureCore *core, GError **error);
