/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One core's part in a capture. It keeps the link full while the core runs, accounts for the time,
 * steps aside for the user's commands, and recovers from whatever goes wrong.
 */
#pragma once

#include "sampler/context.h"
#include "sampler/region.h"
#include "sampler/results.h"

/* In place of the time of the next turn: it wants no more. */
#define LANE_DONE INT64_MAX

typedef struct Lane Lane;

/*
 * Takes the source, and the region and context, which may be NULL. `core` is its number in the
 * results. `on_resume` is signalled whenever the core starts to run.
 */
Lane *lane_new(Source *source, Region *region, Context *context, const CaptureOptions *options,
               Results *results, unsigned core, Wakeup *on_resume);

/*
 * Samples until the link is wanted, nothing is due, `end` comes or *stop is set. Returns when it
 * wants its next turn.
 */
Nanoseconds lane_take_turn(Lane *lane, Nanoseconds end, const _Atomic bool *stop);

/* Reads some of the code that has been sampled, if the core is in reach. For any thread. */
void lane_collect_witnesses(Lane *lane);

/* After the last turn: accounts for the time since. */
void lane_finish(Lane *lane);

/* The last failure, even if the lane has recovered from it; or NULL. */
const char *lane_trouble(const Lane *lane);

/* Restores the core and frees the lane. Fails if it never recovered, or the core is out of reach.
 */
bool lane_close(Lane *lane, GError **error);
