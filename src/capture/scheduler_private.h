/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What scheduler.c, which runs the pipeline, shares with rounds.c, which plans for it. */
#pragma once

#include "capture/scheduler.h"

/* A long burst wastes least; a short one lets a command come between. */
#define FIRST_SPAN (2 * MILLISECOND)
#define LONGEST_SPAN (50 * MILLISECOND)

/* A burst that starts this late, or takes this much longer than it may, has stalled. */
#define STALL (5 * MILLISECOND)

/* The cores that have one method, and are sampled at the same instants. */
typedef struct {
    const Method *method;
    const CaptureCore *only; /* NULL, or the one core that it is for */
    Pacer pacer;
    double fastest_stretch; /* of recent bursts against their plans; 0 until known */
    unsigned timed_bursts;  /* up to BURSTS_TO_LEARN_PACE */
    bool active;            /* it had a ready core when last seen */
    Nanoseconds last_round; /* when it was sent */
} Team;

typedef struct {
    CaptureCore *core;
    Team *team;
    Burst *burst;
    Nanoseconds charged; /* the stop time that the budget expects of it; negative for none */
    double stretch;      /* that its plan, and so its weights, allowed for */
    Nanoseconds submitted, expected_length;
} Flight;

struct Scheduler {
    GPtrArray *cores;
    Team *teams;
    unsigned team_count, next_team;
    GRand *random;

    GQueue planned, in_flight; /* Flight */
    Nanoseconds span;          /* of the next burst, if nothing calls for a shorter one */
    Nanoseconds link_free;     /* when the last burst that was collected left the wire */
    Nanoseconds wire_free;     /* the same if the host was late only in noticing that */
    unsigned late_bursts;      /* in a row */
    bool failed;               /* the link needs all bursts collected before the next */
};

/* scheduler.c */

bool scheduler_is_member(const Scheduler *scheduler, const Team *team, const CaptureCore *core);
bool scheduler_has_room(const Scheduler *scheduler, const CaptureCore *core);
void scheduler_note_stall(Scheduler *scheduler, Nanoseconds duration);

/* Whether a burst of the second core may be sent while one of the first is in flight. */
bool bursts_may_follow(const CaptureCore *first, const CaptureCore *second);

/* rounds.c */

/* Queues the next round that is due, and returns 0. Otherwise returns when one will be. */
Nanoseconds scheduler_plan(Scheduler *scheduler, Nanoseconds end);

/* Queues a burst without samples for each core that runs. */
void scheduler_plan_status_reads(Scheduler *scheduler);
