/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The board's adapter, its transport, and the settings made before there was one. */
#pragma once

#include "board/board.h"

/* Takes the adapter, also on failure, and gives it the settings made so far. */
bool board_set_adapter(Board *board, Adapter *adapter, GError **error);
bool board_set_speed(Board *board, unsigned khz, GError **error);
void board_set_wiring(Board *board, unsigned wiring);

/* The value of `adapter NAME ...` that was given with no adapter there; or NULL. */
char *board_early_setting(const Board *board, const char *name);

/* The names that may be selected, up to a NULL. */
const char *const *board_transports(const Board *board);
bool board_select_transport(Board *board, const char *name, GError **error);

/* Selects the adapter's first transport if there is none yet; with no adapter, `fallback`. */
const char *board_transport(Board *board, const char *fallback);
