/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Polling and examining. */
#include "board/polling.h"
#include "command/hardware/groups.h"

static bool handle_poll(Call *call, GError **error)
{
    Board *board = call_board(call);
    bool on = !board->polling_off;
    if (call->argc == 1) {
        bool valid = arg_switch(call, 0, "polling", &on, error);
        board->polling_off = !on;
        return valid;
    }
    call_print(call, "background polling: %s", on ? "on" : "off");
    const BoardTarget *target = board_call_target(call, error);
    if (!target)
        return false;
    call_print(call, "TAP: %s (%s)", target->tap->name,
               target->tap->enabled ? "enabled" : "disabled");
    if (!target->tap->enabled)
        return true;
    Target *core = call_core(call, error);
    if (!core || !target_poll(core, error))
        return false;
    if (core->state == TARGET_HALTED)
        board_report_halt(target);
    return true;
}

static bool handle_arp_examine(Call *call, GError **error)
{
    BoardTarget *target = board_call_target(call, NULL);
    if (call->argc == 1 && !g_str_equal(call->argv[0], "allow-defer"))
        return call_fail_usage(call, error);
    return (call->argc == 1 && target->deferred) || board_examine(target, error);
}

static bool handle_was_examined(Call *call, G_GNUC_UNUSED GError **error)
{
    const Target *core = board_call_target(call, NULL)->target;
    return call_return(call, "%d", core && core->examined);
}

static bool handle_examine_deferred(Call *call, G_GNUC_UNUSED GError **error)
{
    return call_return(call, "%d", board_call_target(call, NULL)->deferred);
}

static bool handle_arp_poll(Call *call, GError **error)
{
    Target *core = call_core(call, error);
    return core && target_poll(core, error);
}

static bool handle_arp_waitstate(Call *call, GError **error)
{
    const char *const names[] = {
        target_state_name(TARGET_UNKNOWN), target_state_name(TARGET_RUNNING),
        target_state_name(TARGET_HALTED), target_state_name(TARGET_RESET), NULL};
    unsigned state = 0, milliseconds = 0;
    return arg_choice(call, 0, "the state", names, &state, error) &&
           arg_unsigned(call, 1, "the time in milliseconds", 0, UINT_MAX, &milliseconds, error) &&
           board_wait_for_state(board_call_target(call, NULL), state, milliseconds, error);
}

static const Command commands[] = {
    {"poll", "[on|off]", "Show the current target's state, or switch background polling.", 0, 1,
     STAGE_ANY, handle_poll, 0},
    {0},
};

static const Command object_commands[] = {
    {"arp_examine", "[allow-defer]", "Examine the core, without events.", 0, 1, STAGE_EXEC,
     handle_arp_examine, 0},
    {"arp_poll", "", "Read the core's state.", 0, 0, STAGE_EXEC, handle_arp_poll, 0},
    {"arp_waitstate", "STATE MILLISECONDS", "Wait for the core to be in a state.", 2, 2, STAGE_EXEC,
     handle_arp_waitstate, 0},
    {"examine_deferred", "", "Return whether it has -defer-examine.", 0, 0, STAGE_ANY,
     handle_examine_deferred, 0},
    {"was_examined", "", "Return whether the core has been examined.", 0, 0, STAGE_ANY,
     handle_was_examined, 0},
    {0},
};

void polling_commands_register(Session *session)
{
    command_register(session, commands, NULL);
    board_add_object_commands(session_board(session), object_commands, NULL);
}
