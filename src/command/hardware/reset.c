/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Resetting. */
#include "board/reset.h"
#include "command/hardware/groups.h"

/* A global variable that has another value for a while. */
typedef struct {
    Jim_Obj *name, *old;
} Shadowed;

static Shadowed shadow(Jim_Interp *interp, const char *name, Jim_Obj *value)
{
    Shadowed variable = {.name = Jim_NewStringObj(interp, name, -1)};
    Jim_IncrRefCount(variable.name);
    variable.old = Jim_GetVariable(interp, variable.name, JIM_NONE);
    if (variable.old)
        Jim_IncrRefCount(variable.old);
    Jim_SetVariable(interp, variable.name, value);
    return variable;
}

static void unshadow(Jim_Interp *interp, Shadowed variable)
{
    if (variable.old) {
        Jim_SetVariable(interp, variable.name, variable.old);
        Jim_DecrRefCount(interp, variable.old);
    } else {
        Jim_UnsetVariable(interp, variable.name, JIM_NONE);
    }
    Jim_DecrRefCount(interp, variable.name);
}

static bool handle_reset(Call *call, GError **error)
{
    unsigned mode = RESET_RUN;
    return arg_choice(call, 0, "the mode", reset_mode_names, &mode, error) &&
           board_reset(call_board(call), mode, error);
}

/* OpenOCD runs the handlers in a procedure, whose `halt` and `MODE` they read. */
static bool handle_sequence(Call *call, GError **error)
{
    Jim_Interp *interp = call->interp;
    unsigned mode = RESET_RUN;
    if (!arg_choice(call, 0, "the mode", reset_mode_names, &mode, error))
        return false;
    Shadowed halt = shadow(interp, "::halt", Jim_NewIntObj(interp, mode != RESET_RUN));
    Shadowed name = shadow(interp, "::MODE", call->objects[0]);
    bool done = board_run_reset_sequence(call_board(call), mode, error);
    unshadow(interp, halt);
    unshadow(interp, name);
    return done;
}

static bool handle_sam_release(Call *call, GError **error)
{
    BoardTarget *target = board_call_target(call, error);
    if (target && !target->dap)
        return fail(error, ERROR_INVALID, "target %s is not a Cortex-M", target->name);
    return target && board_release_sam(target, error);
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
    {"at91samd dsu_reset_deassert", "", "Let the core run, if the DSU holds it after a reset.", 0,
     0, STAGE_EXEC, handle_sam_release, 0},
    {"atsame5 dsu_reset_deassert", "", "Let the core run, if the DSU holds it after a reset.", 0, 0,
     STAGE_EXEC, handle_sam_release, 0},
    {"init_reset", "MODE", "For a config file to redefine: how reset brings up a JTAG chain.", 1, 1,
     STAGE_EXEC, handle_reset_chain, 0},
    {"jtag arp_init-reset", "", "Reset the chain by TRST and TMS, and check it.", 0, 0, STAGE_EXEC,
     handle_reset_chain, 0},
    {"ocd_process_reset", "MODE", NULL, 1, 1, STAGE_EXEC, handle_reset, 0},
    {"ocd_process_reset_inner", "MODE", NULL, 1, 1, STAGE_EXEC, handle_sequence, 0},
    {"reset", "[run|halt|init]", "Reset the targets. With init, halt and fire reset-init.", 0, 1,
     STAGE_EXEC, handle_reset, 0},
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
