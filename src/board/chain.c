/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/chain.h"

#include "base/number.h"
#include "board/scan.h"

static void fire(Board *board, const JtagTap *tap, const char *event)
{
    g_autofree char *owner = g_strconcat("TAP ", tap->name, NULL);
    board->event_depth++;
    board->scripting->run_handler(board, tap, event, owner);
    board->event_depth--;
}

JtagTap *board_find_tap(const Board *board, const char *name, GError **error)
{
    for (unsigned i = 0; i < board->chain->taps->len; i++) {
        JtagTap *tap = board->chain->taps->pdata[i];
        if (g_str_equal(tap->name, name))
            return tap;
    }
    uint64_t number;
    if (parse_unsigned(name, "", 0, UINT_MAX, &number, NULL) && number < board->chain->taps->len)
        return board->chain->taps->pdata[number];
    error_set(error, ERROR_INVALID, "there is no TAP '%s'", name);
    return NULL;
}

static void fire_all(Board *board, const char *event)
{
    for (unsigned i = 0; i < board->chain->taps->len; i++)
        fire(board, board->chain->taps->pdata[i], event);
}

bool board_start_chain(Board *board, GError **error)
{
    if (!board_uses_jtag(board))
        return true;
    LINK_LOCKED(board->adapter->lock); /* or a capture would come between the scans */
    if (!jtag_chain_reset(board->chain, error))
        return false;
    board->tap_state = TAP_IDLE;
    for (unsigned i = 0; i < board->routed_taps->len; i++)
        ((JtagTap *)board->routed_taps->pdata[i])->enabled = false;
    fire_all(board, "post-reset");
    if (!board_prepare_chain(board, error) || !jtag_chain_examine(board->chain, error))
        return false;
    fire_all(board, "setup");
    return board_prepare_chain(board, error);
}

bool board_route_tap(Board *board, JtagTap *tap, bool enable, GError **error)
{
    const char *event = enable ? "tap-enable" : "tap-disable";
    if (tap->enabled == enable)
        return true;
    if (!board->scripting->has_handler(board, tap, event))
        return fail(error, ERROR_STATE, "TAP %s has no %s handler", tap->name, event);
    fire(board, tap, event); /* it scans the chain as it is before the change */
    LINK_LOCKED(board->adapter->lock);
    tap->enabled = enable;
    board->adapter->addressed_port = NULL;
    g_message("JTAG tap: %s %s", tap->name, enable ? "enabled" : "disabled");
    return true;
}
