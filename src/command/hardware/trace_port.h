/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `tpiu` and `swo` objects mean to a capture over SWO. */
#pragma once

#include "command/hardware/component.h"

/*
 * Finds the core's port, runs its pre-enable event and describes it in Target.trace_port. Leaves
 * NULL in *port if the config declares none.
 */
bool trace_port_prepare(Board *board, Target *core, Component **port, GError **error);

/* Runs the script of an event. Accepts NULL. */
void trace_port_fire(Component *port, const char *event);
