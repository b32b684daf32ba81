/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SWD or JTAG, under the names that the generations of config files use. */
#include "command/hardware/hardware.h"

static const char *const transports[] = {
    "swd", "jtag", "hla_swd", "hla_jtag", "dapdirect_swd", "dapdirect_jtag", NULL,
};

static const char *const *offered(const Board *board)
{
    return board->adapter ? board->adapter->driver->transports : transports;
}

static bool check_offered(const Board *board, const char *name, GError **error)
{
    if (g_strv_contains(offered(board), name))
        return true;
    g_autofree char *list = g_strjoinv(", ", (char **)offered(board));
    return fail(error, ERROR_UNSUPPORTED, "%s has no transport '%s'; it has %s",
                board->adapter ? board->adapter->driver->name : PACKAGE_NAME, name, list);
}

bool board_uses_jtag(const Board *board)
{
    return board->transport && strstr(board->transport, "jtag");
}

bool board_apply_transport(Board *board, GError **error)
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
    board->transport = board->adapter ? offered(board)[0] : fallback;
    board_apply_transport(board, NULL);
    g_message("auto-selecting first available session transport \"%s\". To override use "
              "'transport select <transport>'.",
              board->transport);
    return board->transport;
}

static bool handle_select(Call *call, GError **error)
{
    Board *board = call_board(call);
    if (call->argc == 0)
        return call_return(call, "%s", board_transport(board, transports[0]));

    const char *name = call->argv[0];
    if (!check_offered(board, name, error))
        return false;
    if (board->transport && !g_str_equal(board->transport, name))
        return fail(error, ERROR_STATE,
                    "the transport is already %s; select %s before the target's config file",
                    board->transport, name);
    board->transport = g_intern_string(name);
    return board_apply_transport(board, error) && call_return(call, "%s", name);
}

static bool handle_list(Call *call, G_GNUC_UNUSED GError **error)
{
    call_print(call, "The following transports are available:");
    for (const char *const *name = offered(call_board(call)); *name; name++)
        call_print(call, "\t%s", *name);
    return true;
}

static bool handle_using(Call *call, G_GNUC_UNUSED GError **error)
{
    const char *part = call->name + strlen("using_");
    const char *transport = board_transport(call_board(call), transports[0]);
    return call_return(call, "%d", strstr(transport, part) != NULL);
}

static const Command commands[] = {
    {"transport list", "", "List the adapter's transports.", 0, 0, STAGE_ANY, handle_list, 0},
    {"transport select", "[NAME]", "Choose the transport, by default the adapter's first.", 0, 1,
     STAGE_ANY, handle_select, 0},
    {"using_hla", "", "Return whether the transport is hla_swd or hla_jtag.", 0, 0, STAGE_ANY,
     handle_using, 0},
    {"using_jtag", "", "Return whether the wire is JTAG.", 0, 0, STAGE_ANY, handle_using, 0},
    {"using_swd", "", "Return whether the wire is SWD.", 0, 0, STAGE_ANY, handle_using, 0},
    {0},
};

void transport_commands_register(Board *board)
{
    command_register(board->state->session, commands, NULL);
}
