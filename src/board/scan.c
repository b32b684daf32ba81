/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/scan.h"

static bool capture_is_running(const Board *board)
{
    for (unsigned i = 0; i < board->targets->len; i++) {
        const BoardTarget *target = board->targets->pdata[i];
        if (target->target && target->target->owner == OWNER_CAPTURE)
            return true;
    }
    return false;
}

bool board_run_scan(Board *board, Clocks *clocks, TapState end, GError **error)
{
    if (!board_uses_jtag(board))
        return fail(error, ERROR_STATE, "JTAG scans need the JTAG transport, not %s",
                    board->transport);
    /* Handlers must work even so: a reset needs them. */
    if (capture_is_running(board) && !board->in_reset && !board->event_depth)
        return fail(error, ERROR_STATE, "a capture is using the JTAG chain; stop it first");
    LINK_LOCKED(board->adapter->lock);
    board->adapter->addressed_port = NULL; /* the instruction registers may change */
    board->tap_state = end;
    return adapter_run_clocks(board->adapter, clocks, error);
}

bool board_idle_chain(Board *board, unsigned cycles, GError **error)
{
    g_autoptr(Clocks) clocks = clocks_new();
    TapState state = board->tap_state;
    jtag_raw_move(clocks, &state, TAP_IDLE);
    jtag_idle(clocks, cycles);
    return clocks->cycles->len == 0 || board_run_scan(board, clocks, state, error);
}

bool board_prepare_chain(Board *board, GError **error)
{
    return board->tap_state == TAP_IDLE || board_idle_chain(board, 0, error);
}
