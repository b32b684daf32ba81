/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds to the samples of one core for whom it worked: the task and the exception. */
#pragma once

#include "rtos/rtos.h"
#include "sampler/profiler.h"
#include "sampler/sleep.h"

typedef struct Context Context;

bool context_wanted(const CaptureOptions *options);

/* Whether the source can read memory along with its samples. */
bool context_within_reach(const Source *source);

/*
 * Makes the source read what is needed. The RTOS is NULL for exceptions alone. Free
 * it after the source's last burst.
 */
Context *context_open(Source *source, const Symbols *symbols, const Rtos *rtos,
                      AddressRange named_memory, GError **error);
void context_free(Context *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Context, context_free)

/* Follows every burst. Where words are watched it reads the target, so no other may be in flight.
 */
void context_complete(Context *context, Burst *burst, bool failed, const SleepWatch *sleep);
