/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Halting, resuming and stepping. */
#include "board/polling.h"
#include "command/hardware/groups.h"

#define DEFAULT_WAIT_MS 5000

enum {
    ONLY_WAIT,
    HALT_AND_WAIT,
    ONLY_HALT,
};

static bool handle_halt(Call *call, GError **error)
{
    int variant = call->command->variant;
    unsigned milliseconds = variant == ONLY_HALT ? 0 : DEFAULT_WAIT_MS;
    if (!arg_unsigned(call, 0, "the time in milliseconds", 0, UINT_MAX, &milliseconds, error))
        return false;
    Target *core = call_core(call, error);
    if (!core || (variant != ONLY_WAIT && !target_halt(core, error)))
        return false;
    return (variant != ONLY_WAIT && milliseconds == 0) ||
           board_wait_for_state(board_call_target(call, NULL), TARGET_HALTED, milliseconds, error);
}

/* The variant says whether to step. */
static bool handle_resume(Call *call, GError **error)
{
    uint64_t address = 0;
    if (!arg_u64(call, 0, "the address", &address, error))
        return false;
    Target *core = call_core(call, error);
    if (!core || !target_poll(core, error))
        return false;
    if (core->state != TARGET_HALTED)
        return fail(error, ERROR_STATE, "target %s is not halted", core->name);
    if (call->argc &&
        !target_write_register(core, target_find_register(core, "pc"), address, error))
        return false;
    return (call->command->variant ? board_step : board_resume)(board_call_target(call, NULL),
                                                                error);
}

static const Command commands[] = {
    {"halt", "[MILLISECONDS]", "Halt the core, and wait for that; by default for 5 seconds.", 0, 1,
     STAGE_EXEC, handle_halt, HALT_AND_WAIT},
    {"resume", "[ADDRESS]", "Let the core run.", 0, 1, STAGE_EXEC, handle_resume, false},
    {"step", "[ADDRESS]", "Run one instruction.", 0, 1, STAGE_EXEC, handle_resume, true},
    {"wait_halt", "[MILLISECONDS]", "Wait for the core to halt; by default for 5 seconds.", 0, 1,
     STAGE_EXEC, handle_halt, ONLY_WAIT},
    {0},
};

static const Command object_commands[] = {
    {"arp_halt", "", "Ask the core to halt.", 0, 0, STAGE_EXEC, handle_halt, ONLY_HALT},
    {0},
};

void run_commands_register(Session *session)
{
    command_register(session, commands, NULL);
    board_add_object_commands(session_board(session), object_commands, NULL);
}
