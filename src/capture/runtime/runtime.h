/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the firmware runtime's call counts and timing into a capture's feed. For any thread. */
#pragma once

#include "capture/feed.h"
#include "capture/options.h"
#include "symbol/symbols.h"

typedef struct Runtime Runtime;

static inline bool runtime_wanted(const CaptureOptions *options)
{
    return options->calls || options->timing;
}

/* The interval starts here. All arguments but the options must outlive it. */
Runtime *runtime_open(Target *target, const Symbols *symbols, const CaptureOptions *options,
                      Feed *feed, GError **error);

/* These accept NULL, and then do nothing. */

void runtime_free(Runtime *runtime);

/* Sends what is new. After a failure, the next call makes up for it. */
void runtime_harvest(Runtime *runtime);

/* Harvests after a restart, and before counters could wrap twice. Returns when it is next due. */
Nanoseconds runtime_keep_up(Runtime *runtime);

/* Harvests for the last time. */
void runtime_finish(Runtime *runtime);

/* Once finished: fails if that last harvest did. */
bool runtime_check(Runtime *runtime, GError **error);
