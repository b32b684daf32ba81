/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides which cores an RTOS runs on, so that none is given the tasks of another. */
#pragma once

#include "rtos/rtos.h"
#include "target/target.h"

/*
 * As rtos_find(), for one of the `targets` (Target) of a capture. *rtos is NULL if the firmware's
 * RTOS runs on other cores. May read the targets.
 */
bool rtos_find_for_core(const GArray *described, const Symbols *symbols, const GPtrArray *targets,
                        unsigned index, Rtos **rtos, GError **error);
