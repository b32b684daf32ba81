/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds to the samples of one core for whom it worked: the task and the exception. */
#pragma once

#include "capture/source.h"
#include "rtos/rtos.h"

typedef struct Context Context;

/*
 * Makes the source read what is needed. The RTOS is NULL for exceptions alone. Free
 * it after the source's last burst.
 */
Context *context_open(Source *source, const Symbols *symbols, const Rtos *rtos,
                      AddressRange named_memory, GError **error);
void context_free(Context *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Context, context_free)

/* Follows every burst. It may read the target, so no other burst may be in flight. */
void context_complete(Context *context, Burst *burst, bool failed, const SleepDetector *sleep);
