/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/adapter.h"

static const char *const transports[] = {
    "swd", "jtag", "hla_swd", "hla_jtag", "dapdirect_swd", "dapdirect_jtag", NULL,
};

const char *const *board_transports(const Board *board)
{
    return board->adapter ? board->adapter->driver->transports : transports;
}

static bool check_offered(const Board *board, const char *name, GError **error)
{
    if (g_strv_contains(board_transports(board), name))
        return true;
    g_autofree char *list = g_strjoinv(", ", (char **)board_transports(board));
    return fail(error, ERROR_UNSUPPORTED, "%s has no transport '%s'; it has %s",
                board->adapter ? board->adapter->driver->name : PACKAGE_NAME, name, list);
}

static bool apply_transport(Board *board, GError **error)
{
    if (!check_offered(board, board->transport, error))
        return false;
    if (board->adapter)
        board->adapter->transport = board_uses_jtag(board) ? TRANSPORT_JTAG : TRANSPORT_SWD;
    return true;
}

const char *board_transport(Board *board, const char *fallback)
{
    if (board->transport)
        return board->transport;
    board->transport = board->adapter ? board_transports(board)[0] : fallback;
    apply_transport(board, NULL);
    g_message("auto-selecting first available session transport \"%s\". To override use "
              "'transport select <transport>'.",
              board->transport);
    return board->transport;
}

bool board_select_transport(Board *board, const char *name, GError **error)
{
    if (!check_offered(board, name, error))
        return false;
    if (board->transport && !g_str_equal(board->transport, name))
        return fail(error, ERROR_STATE,
                    "the transport is already %s; select %s before the target's config file",
                    board->transport, name);
    board->transport = g_intern_string(name);
    return apply_transport(board, error);
}

void board_set_wiring(Board *board, unsigned wiring)
{
    board->wiring = wiring;
    if (!board->adapter)
        return;
    board->adapter->srst_push_pull = board_wired(board, WIRING_SRST_PUSH_PULL);
    board->adapter->trst_open_drain = board_wired(board, WIRING_TRST_OPEN_DRAIN);
}

bool board_set_speed(Board *board, unsigned khz, GError **error)
{
    if (board->adapter && !adapter_set_speed(board->adapter, khz, error))
        return false;
    board->speed_khz = khz;
    return true;
}

bool board_set_adapter(Board *board, Adapter *adapter, GError **error)
{
    board->adapter = board->chain->adapter = adapter;
    board_set_wiring(board, board->wiring);
    for (const AdapterSetting *setting = adapter_settings; setting->name; setting++) {
        const char *const *words = g_hash_table_lookup(board->early_settings, setting);
        if (words && !setting->set(adapter, words, error))
            return fail_within(error, "adapter %s: ", setting->name);
    }
    unsigned khz = board->speed_khz;
    return (!khz || adapter_set_speed(adapter, khz, error)) &&
           (!board->transport || apply_transport(board, error));
}

char *board_early_setting(const Board *board, const char *name)
{
    for (const AdapterSetting *setting = adapter_settings; setting->name; setting++) {
        char **words = g_hash_table_lookup(board->early_settings, setting);
        if (words && g_str_equal(setting->name, name))
            return words[0];
    }
    return NULL;
}
