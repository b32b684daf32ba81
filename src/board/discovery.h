/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `init` does for a config that names no probe, or no core. */
#pragma once

#include "adapter/attached.h"
#include "board/board.h"

/* One line. */
char *describe_probe(const AttachedProbe *probe);

bool board_discover_adapter(Board *board, GError **error);

/* Where the config declares a lone Arm port, adds the other TAPs that are on the wire. */
void board_discover_neighbours(Board *board);

/* Declares the debug ports and the Cortex-M cores on the wire, and sets a known chip up. */
bool board_discover_chip(Board *board, GError **error);
