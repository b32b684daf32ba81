/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which cores a capture takes. */
#pragma once

#include "command/board.h"

/*
 * The Targets that `list` names, or "all", or for NULL the current one with its SMP group. A single
 * one is examined; of several, some may not be.
 */
GPtrArray *profile_choose_targets(Board *board, const char *list, GError **error);

/* Resumes the halted ones among the chosen. Adds to `resumed` each Target that this sets running.
 */
bool profile_resume_halted(const GPtrArray *chosen, GPtrArray *resumed, GError **error);

/* Warns of each core that is halted, and not among the chosen (Target). */
void profile_warn_of_halted_others(const Board *board, const GPtrArray *chosen);
