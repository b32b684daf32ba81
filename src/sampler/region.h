/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stretch of a program, between two breakpoints, that a capture is confined to. */
#pragma once

#include "sampler/profiler.h"
#include "symbol/symbols.h"
#include "target/source.h"

typedef struct Region Region;

static inline bool region_wanted(const CaptureOptions *options)
{
    return options->from || options->until;
}

/* Sets the breakpoints, and says so. Free with g_free(). */
Region *region_open(Target *target, Symbols *symbols, const CaptureOptions *options,
                    GError **error);

/* Removes them, and resumes a core that stands at one. May be repeated. */
bool region_disarm(Region *region, GError **error);

/*
 * Follows a refresh that found the core halted. Sets *ours if it only waits to be resumed; it has
 * then been moved off the breakpoint. Needs the lock.
 */
bool region_note_halt(Region *region, bool *ours, GError **error);

bool region_inside(const Region *region);

/* A sample may catch the core at -until just before the breakpoint does. That is outside. */
void region_trim(const Region *region, Burst *burst);

/* Whether all the passes that were asked for are over. */
bool region_done(const Region *region);

/* Whether the core has been inside, and has yet to reach -until for the first time. */
bool region_never_left(const Region *region);

/* Whether the core has ever been inside. */
bool region_entered(const Region *region);
