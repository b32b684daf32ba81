/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stretch of a program, between breakpoints, that a capture is confined to. Needs the lock. */
#pragma once

#include "capture/accounting.h"
#include "capture/options.h"
#include "symbol/symbols.h"

typedef struct Region Region;

/* Sets the breakpoints, and says so. The accounting is borrowed; it times the passes. */
Region *region_open(Target *target, Symbols *symbols, const CaptureOptions *options,
                    const Accounting *accounting, GError **error);
void region_free(Region *region);

/* Removes them, and resumes a core that stands at one. May be repeated. */
bool region_disarm(Region *region, GError **error);

/*
 * Follows a refresh that found the core halted; the same halt may be noted again after a failure.
 * Sets *ours if the core only waits to be resumed. It has then been moved off the breakpoint.
 */
bool region_note_halt(Region *region, bool *ours, GError **error);

/* The next halt will be a new one. */
void region_note_resume(Region *region);

bool region_inside(const Region *region);

/* Whether all the passes that were asked for are over. */
bool region_done(const Region *region);

/* Whether the core has been inside, and has yet to reach -until for the first time. */
bool region_never_left(const Region *region);

/* Whether the core has ever been inside. */
bool region_entered(const Region *region);
