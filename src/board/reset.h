/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The reset sequence. Config files hook into it by events, or replace parts of it by name. */
#pragma once

#include "board/board.h"

typedef enum {
    RESET_RUN,
    RESET_HALT,
    RESET_INIT,
} ResetMode;

extern const char *const reset_mode_names[];

/* Moves SRST and TRST, with the waits that the config asks for. */
bool board_set_reset_lines(Board *board, bool srst, bool trst, GError **error);

/* Pulses TRST if the board has it, and starts the chain. */
bool board_reset_chain(Board *board, GError **error);

/* What `reset` does: it runs the hook ocd_process_reset_inner, whose default is the sequence. */
bool board_reset(Board *board, ResetMode mode, GError **error);
bool board_run_reset_sequence(Board *board, ResetMode mode, GError **error);

/* One edge of a reset of one target, without events. */
bool board_reset_edge(BoardTarget *target, bool asserting, bool halt, GError **error);

/* Ends the extension of a reset by the DSU of a Microchip SAM. */
bool board_release_sam(BoardTarget *target, GError **error);

/* Resets only the core, and halts it. */
bool board_reset_core(BoardTarget *target, GError **error);
