/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/attach.h"

#include "board/adapter.h"
#include "board/chain.h"
#include "board/discovery.h"
#include "board/polling.h"
#include "board/reset.h"
#include "board/scan.h"
#include "target/cortex_m/driver.h"

static bool open_adapter(Board *board, GError **error)
{
    if (!board->adapter && !board_discover_adapter(board, error))
        return false;
    Adapter *adapter = board->adapter;
    board_transport(board, NULL);
    if (board_wired(board, WIRING_SRST | WIRING_CONNECT_UNDER_SRST)) {
        if (!board_wired(board, WIRING_SRST_NOGATE))
            g_warning("connect_assert_srst is ignored: it needs srst_nogate");
        else if (!adapter_set_reset(adapter, true, false, error))
            return false;
    }
    if (!adapter_open(adapter, error))
        return false;
    if (adapter_has_wire(adapter))
        g_message("clock speed %u kHz", adapter->clock_hz / 1000);
    return true;
}

bool board_init_chain(Board *board, GError **error)
{
    board_discover_neighbours(board);
    g_autoptr(GError) first = NULL;
    if (board_start_chain(board, &first))
        return true;
    /* A reset may wake a silent chain, but only TRST leaves the firmware running. */
    if (error_is(first, ERROR_WIRE) && board_wired(board, WIRING_TRST) &&
        !board_wired(board, WIRING_TRST_PULLS_SRST))
        return board_set_reset_lines(board, board->adapter->srst, true, error) &&
               board_set_reset_lines(board, board->adapter->srst, false, error) &&
               board_start_chain(board, error);
    g_propagate_error(error, g_steal_pointer(&first));
    return false;
}

bool board_connect_daps(Board *board, GError **error)
{
    if (!board_prepare_chain(board, error))
        return false;
    for (unsigned i = 0; i < board->daps->len; i++) {
        Dap *dap = board->daps->pdata[i];
        if (dap->tap->enabled && !dap_connect(dap, error))
            return fail_within(error, "cannot connect to %s: ", dap->name);
    }
    return true;
}

static void announce_skipped_cores(Board *board)
{
    for (unsigned i = 0; i < board->targets->len; i++) {
        const BoardTarget *target = board->targets->pdata[i];
        if (!target->target)
            board_notice(board, "[%s] is skipped: %s cores are not supported", target->name,
                         target->type_name);
    }
}

static bool connect_when_awake(Board *board, Nanoseconds deadline, GError **error)
{
    for (;; clock_sleep(MILLISECOND)) {
        g_autoptr(GError) failure = NULL;
        if (board_connect_daps(board, &failure))
            return true;
        if (!error_is(failure, ERROR_WIRE) || clock_now() >= deadline) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}

/* Chips' config files keep debug alive in sleep in this handler, which a reset does not run again.
 */
static void adopt_chip_settings(Board *board)
{
    for (unsigned i = 0; !board->chip.family && i < board->targets->len; i++) {
        BoardTarget *target = board->targets->pdata[i];
        const Target *core = target->target;
        if (core && core->type == &cortex_m_type && core->examined &&
            board->scripting->has_handler(board, target, "examine-end"))
            chip_adopt_settings(&board->chip, target->dap, core->ap);
    }
}

static bool attach(Board *board, GError **error)
{
    if (board->chain->taps->len == 0 && !board_discover_chip(board, error))
        return false;
    if (board_uses_jtag(board) && !board->scripting->call_hook(board, "jtag_init", NULL, error))
        return false;
    Nanoseconds deadline = clock_now() + WAKE_TIMEOUT;
    if (!connect_when_awake(board, deadline, error))
        return false;
    announce_skipped_cores(board);
    board_examine_all(board, deadline);
    adopt_chip_settings(board);
    return true;
}

static bool bring_up(Board *board, GError **error)
{
    if (!board->scripting->call_hook(board, "init_targets", NULL, error) ||
        !board->scripting->call_hook(board, "init_target_events", NULL, error) ||
        !board->scripting->call_hook(board, "init_board", NULL, error) ||
        !open_adapter(board, error))
        return false;

    bool under_reset = board->adapter->srst;
    board->initializing = true;
    bool attached = attach(board, error);
    board->initializing = false;
    /* Whatever happened: a chip that is held in reset is of no use to anyone. */
    if (under_reset)
        attached &= board_set_reset_lines(board, false, false, attached ? error : NULL);
    return attached;
}

bool board_init(Board *board, GError **error)
{
    if (board->initialized || board->in_init)
        return true;
    board->in_init = true;
    board->initialized = bring_up(board, error);
    board->in_init = false;
    if (!board->initialized)
        return false;
    board_start_polling(board);
    return board_announce_init(board, error) &&
           board->scripting->call_hook(board, "ocd_post_init", NULL, error);
}
