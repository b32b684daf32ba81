/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The control channel: commands on standard input, JSON on standard output. */
#pragma once

#include "sim/injector.h"

/* Runs the main loop, and the board with it, until standard input ends. */
void control_run(Board *board, Injector *injector);
