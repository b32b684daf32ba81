/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `init`, and the hooks that it runs. */
#include "board/attach.h"
#include "command/hardware/groups.h"

static bool handle_init(Call *call, GError **error)
{
    return board_init(call_board(call), error);
}

static bool handle_jtag_init(Call *call, GError **error)
{
    return board_init_chain(call_board(call), error);
}

static bool handle_post_init(Call *call, GError **error)
{
    return session_runf(call->session, error, "foreach script $post_init_commands {eval $script}");
}

static bool handle_chip_family(Call *call, G_GNUC_UNUSED GError **error)
{
    const ChipFamily *family = call_board(call)->chip.family;
    return call_return(call, "%s", family ? family->name : "");
}

static bool handle_chip_setup(Call *call, GError **error)
{
    bool on = true;
    if (!arg_switch(call, 0, "the set-up", &on, error))
        return false;
    call_board(call)->chip.leave_alone = !on;
    return true;
}

static bool handle_empty_hook(G_GNUC_UNUSED Call *call, G_GNUC_UNUSED GError **error)
{
    return true;
}

static const Command commands[] = {
    {"chip_family", "", "Return the family of the chip that init has recognised.", 0, 0, STAGE_EXEC,
     handle_chip_family, 0},
    {"chip_setup", "on|off",
     "Set whether a recognised chip keeps debug alive in sleep, and its watchdog quiet in halts.",
     1, 1, STAGE_CONFIG, handle_chip_setup, 0},
    {"init", "", "End the configuration: open the probe and examine the targets.", 0, 0, STAGE_ANY,
     handle_init, 0},
    {"init_board", "", "For a config file to redefine: init runs it after init_targets.", 0, 0,
     STAGE_ANY, handle_empty_hook, 0},
    {"init_target_events", "", NULL, 0, 0, STAGE_ANY, handle_empty_hook, 0},
    {"init_targets", "", "For a config file to redefine: init runs it first.", 0, 0, STAGE_ANY,
     handle_empty_hook, 0},
    {"jtag_init", "", "For a config file to redefine: how init brings up a JTAG chain.", 0, 0,
     STAGE_EXEC, handle_jtag_init, 0},
    {"ocd_post_init", "", NULL, 0, 0, STAGE_EXEC, handle_post_init, 0},
    {0},
};

static const CommandAlias aliases[] = {{"ocd_find", "find", false}, {0}};

void init_commands_register(Session *session)
{
    command_register(session, commands, NULL);
    command_register_aliases(session, aliases);
    Jim_SetVariableStrWithStr(session_interp(session), "post_init_commands", "");
}
