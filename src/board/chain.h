/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The TAPs of a JTAG chain, and their events. */
#pragma once

#include "board/board.h"

/* By name, or by number as `scan_chain` lists them. */
JtagTap *board_find_tap(const Board *board, const char *name, GError **error);

/* Resets the TAPs by TMS, reads their IDs and fires their events. Does nothing under SWD. */
bool board_start_chain(Board *board, GError **error);

/* Has the TAP's handler tell the router to take it into the chain, or out of it. */
bool board_route_tap(Board *board, JtagTap *tap, bool enable, GError **error);
