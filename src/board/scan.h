/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Raw JTAG scans, which may leave the chain in any stable state. */
#pragma once

#include "board/board.h"

/* Runs clocks that end in the state `end`. Refused during a capture, except in handlers. */
bool board_run_scan(Board *board, Clocks *clocks, TapState end, GError **error);
bool board_idle_chain(Board *board, unsigned cycles, GError **error);

/* Takes the chain back to Run-Test/Idle, from wherever a raw scan has left it. */
bool board_prepare_chain(Board *board, GError **error);
