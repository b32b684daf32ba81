/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Commands for one family of cores. */
#include "command/hardware/hardware.h"

static bool handle_reset_config(Call *call, GError **error)
{
    static const char *const ways[] = {
        [SOFT_RESET_SYSTEM] = "sysresetreq", [SOFT_RESET_CORE] = "vectreset", NULL};
    const BoardTarget *target = board_call_target(call, error);
    if (!target)
        return false;
    if (!target->target)
        return fail(error, ERROR_INVALID, "target %s is not a Cortex-M", target->name);
    unsigned way = target->target->soft_reset;
    if (!arg_choice(call, 0, "the kind of reset", ways, &way, error))
        return false;
    target->target->soft_reset = way;
    call_print(call, "cortex_m reset_config %s", ways[way]);
    return true;
}

static const Command commands[] = {
    {"cortex_m reset_config", "[sysresetreq|vectreset]",
     "Show or set how the core is reset without SRST.", 0, 1, STAGE_ANY, handle_reset_config, 0},
    {0},
};

void core_commands_register(Board *board)
{
    board_add_target_commands(board, commands, NULL);
}
