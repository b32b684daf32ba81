/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Resetting. */
#include "board/reset.h"
#include "command/hardware/groups.h"

static bool handle_reset(Call *call, GError **error)
{
    unsigned mode = RESET_RUN;
    return arg_choice(call, 0, "the mode", reset_mode_names, &mode, error) &&
           (call->command->variant ? board_run_reset_sequence : board_reset)(call_board(call), mode,
                                                                             error);
}

static bool handle_arp_reset(Call *call, GError **error)
{
    static const char *const edges[] = {"deassert", "assert", NULL};
    BoardTarget *target = board_call_target(call, NULL);
    unsigned asserting = 0;
    bool halt = false;
    return arg_choice(call, 0, "the edge", edges, &asserting, error) &&
           arg_switch(call, 1, "halting", &halt, error) &&
           board_reset_edge(target, asserting, halt, error);
}

static bool handle_reset_chain(Call *call, GError **error)
{
    return board_reset_chain(call_board(call), error);
}

static bool handle_soft_reset_halt(Call *call, GError **error)
{
    BoardTarget *target = board_call_target(call, error);
    return target && board_reset_core(target, error);
}

static const Command commands[] = {
    {"init_reset", "MODE", "For a config file to redefine: how reset brings up a JTAG chain.", 1, 1,
     STAGE_EXEC, handle_reset_chain, 0},
    {"jtag arp_init-reset", "", "Reset the chain by TRST and TMS, and check it.", 0, 0, STAGE_EXEC,
     handle_reset_chain, 0},
    {"ocd_process_reset", "MODE", NULL, 1, 1, STAGE_EXEC, handle_reset, false},
    {"ocd_process_reset_inner", "MODE", NULL, 1, 1, STAGE_EXEC, handle_reset, true},
    {"reset", "[run|halt|init]", "Reset the targets. With init, halt and fire reset-init.", 0, 1,
     STAGE_EXEC, handle_reset, false},
    {"soft_reset_halt", "", "Reset only the core, and halt it.", 0, 0, STAGE_EXEC,
     handle_soft_reset_halt, 0},
    {0},
};

static const Command object_commands[] = {
    {"arp_reset", "assert|deassert HALT", "Make one edge of a reset, without events.", 2, 2,
     STAGE_EXEC, handle_arp_reset, 0},
    {0},
};

void reset_commands_register(Session *session)
{
    command_register(session, commands, NULL);
    board_add_object_commands(session_board(session), object_commands, NULL);
}
