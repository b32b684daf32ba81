/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeping track of the targets: examining them, polling them, and finding them again. */
#pragma once

#include "board/board.h"

/* Examines the target, and remembers a failure. */
bool board_examine(BoardTarget *target, GError **error);

/*
 * Examines, between their events, the targets that are not deferred. Failures are logged. As long
 * as no core has answered, one that may be asleep is tried again up to `deadline`.
 */
void board_examine_all(Board *board, Nanoseconds deadline);

void board_start_polling(Board *board);

/* Polls until the core is in that state. */
bool board_wait_for_state(BoardTarget *target, TargetState state, unsigned milliseconds,
                          GError **error);

/*
 * Targets are polled ten times a second. Between a hold and its release, which nest, they are
 * polled every few milliseconds: for someone who waits for a halt.
 */
void board_hold_fast_polling(Board *board);
void board_release_fast_polling(Board *board);
