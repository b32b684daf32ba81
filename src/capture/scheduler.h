/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Shares the link among the cores of a capture. It plans their bursts, keeps several in flight so
 * that the wire never waits for the host, and times them. Cores with the same method are sampled in
 * rounds: each repeats the first one's cluster at once, so they also halt together.
 */
#pragma once

#include "capture/core.h"

#define NEVER INT64_MAX

typedef struct Scheduler Scheduler;

/* Borrows the cores (CaptureCore) and the options. */
Scheduler *scheduler_new(GPtrArray *cores, const CaptureOptions *options);
void scheduler_free(Scheduler *scheduler);

/* These need the link's lock, and leave nothing in flight. */

/* Services the cores that want it. */
void scheduler_service(Scheduler *scheduler);

/*
 * Samples until the link is wanted, nothing is due, `end` comes or *stop is set. Returns when it
 * wants its next turn, or NEVER once all cores are done.
 */
Nanoseconds scheduler_take_turn(Scheduler *scheduler, LinkLock *lock, Nanoseconds end,
                                const _Atomic bool *stop);

/* Reads the status of the cores that are being sampled, so that their time is known up to now. */
void scheduler_catch_up(Scheduler *scheduler);
