/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which cores a capture takes. */
#pragma once

#include "command/board.h"

/*
 * The Targets that `list` names, or "all", or for NULL the current one with its SMP group. A single
 * one is examined; of several, some may not be.
 */
GPtrArray *profile_choose_targets(Board *board, const char *list, GError **error);
