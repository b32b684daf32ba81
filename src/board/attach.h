/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a described board to an attached one. */
#pragma once

#include "board/board.h"

/*
 * What `init` does: finds a probe and a core if the config names none, connects, examines the
 * targets and starts polling. After a success, further calls do nothing.
 * A target that cannot be examined is logged and tried again by polling.
 */
bool board_init(Board *board, GError **error);

/* The default of the hook jtag_init. */
bool board_init_chain(Board *board, GError **error);

bool board_connect_daps(Board *board, GError **error);
