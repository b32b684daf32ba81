/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SWD or JTAG, under the names that the generations of config files use. */
#include "board/adapter.h"
#include "command/hardware/groups.h"

static bool handle_select(Call *call, GError **error)
{
    Board *board = call_board(call);
    if (call->argc == 0)
        return call_return(call, "%s", board_transport(board, "swd"));
    return board_select_transport(board, call->argv[0], error) &&
           call_return(call, "%s", board->transport);
}

static bool handle_list(Call *call, G_GNUC_UNUSED GError **error)
{
    call_print(call, "The following transports are available:");
    for (const char *const *name = board_transports(call_board(call)); *name; name++)
        call_print(call, "\t%s", *name);
    return true;
}

static bool handle_using(Call *call, G_GNUC_UNUSED GError **error)
{
    const char *part = call->name + strlen("using_");
    const char *transport = board_transport(call_board(call), "swd");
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

void transport_commands_register(Session *session)
{
    command_register(session, commands, NULL);
}
