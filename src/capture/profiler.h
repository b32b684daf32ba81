/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs captures, one at a time, each on a thread of its own, and adds up their results.
 * Call these functions from the main thread.
 */
#pragma once

#include "capture/options.h"
#include "capture/totals.h"
#include "symbol/symbols.h"

typedef struct Profiler Profiler;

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

/* Of all runs since the last reset, the current one included. Cheap enough for a progress line. */
ProfilerStatus profiler_status(Profiler *profiler);

/* Precedes each of a debugger's writes to memory, under the link's lock. */
void profiler_note_write(Profiler *profiler, Target *target, uint64_t address, const uint8_t *bytes,
                         size_t size);

/* A copy of all that has been sampled, for a reader that names it by those symbols. */
Profile *profiler_snapshot(Profiler *profiler, const Symbols *symbols);

/* What the capture has sampled since the last call, for a live view. Others lose nothing by it. */
Profile *profiler_take(Profiler *profiler, const Symbols *symbols);

/* Fails, saying why, if no sample has an address. */
bool profiler_check_usable(Profiler *profiler, GError **error);
