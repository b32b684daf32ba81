/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts faults into force by name, at once or at a chosen transfer. */
#pragma once

#include "sim/board.h"

typedef struct Injector Injector;

/* Pulls the probe's cable or puts it back. It is never called from inside a wire call. */
typedef void SetPlugged(void *context, bool plugged);

Injector *injector_new(Board *board, SetPlugged *set_plugged, void *context);
void injector_free(Injector *injector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Injector, injector_free)

/* The fault begins when `after` more transfers are over. An amount of 0 ends it. */
bool injector_add(Injector *injector, const char *name, uint32_t amount, uint64_t after,
                  GError **error);
