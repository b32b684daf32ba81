/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The reset sequence. Config files hook into it by events, or replace parts of it by name. */
#include "command/hardware/hardware.h"

#define HALT_TIMEOUT_MS 1000

static const char *const modes[] = {
    [RESET_RUN] = "run", [RESET_HALT] = "halt", [RESET_INIT] = "init", NULL};

static bool is_examined(const BoardTarget *target)
{
    return board_target_reachable(target) && target->target->examined;
}

static bool uses_srst(const BoardTarget *target)
{
    return board_wired(target->board, WIRING_SRST) && !handlers_get(target->events, "reset-assert");
}

static bool set_srst(Board *board, bool asserted, GError **error)
{
    return board->adapter->srst == asserted ||
           board_set_reset_lines(board, asserted, board->adapter->trst, error);
}

/* The steps, each for one target. */
typedef bool (*ResetStep)(BoardTarget *target, bool halt, GError **error);

static bool prepare(BoardTarget *target, bool halt, GError **error)
{
    /* First, if the port allows it: firmware that sleeps or takes over the pins is then away. */
    if (uses_srst(target) && board_wired(target->board, WIRING_SRST_NOGATE) &&
        !set_srst(target->board, true, error))
        return false;
    if (!is_examined(target) && (target->deferred || !board_examine(target, NULL)))
        return true;
    g_autoptr(GError) failure = NULL;
    if (board_settle_chain(target->board, &failure) &&
        target_prepare_reset(target->target, halt, &failure))
        return true;
    /* SRST is the way out for a chip that does not answer. */
    if (!uses_srst(target))
        g_propagate_error(error, g_steal_pointer(&failure));
    return uses_srst(target);
}

static bool trigger(BoardTarget *target, G_GNUC_UNUSED bool halt, GError **error)
{
    if (uses_srst(target))
        return set_srst(target->board, true, error);
    if (handlers_get(target->events, "reset-assert"))
        return board_fire(target, "reset-assert");
    if (target->deferred && !is_examined(target))
        return true;
    Target *core = board_target_ready(target, error);
    return core && target_soft_reset(core, error);
}

static bool release(BoardTarget *target, G_GNUC_UNUSED bool halt, GError **error)
{
    return set_srst(target->board, false, error);
}

static bool finish(BoardTarget *target, bool halt, GError **error)
{
    if (!is_examined(target) && target->deferred)
        return true;
    if (!is_examined(target) && !board_examine(target, halt ? error : NULL))
        return !halt;
    if (!board_settle_chain(target->board, error) || !target_finish_reset(target->target, error))
        return false;
    bool has_core = target_find_register(target->target, "pc");
    if (halt && has_core)
        return board_wait_for_state(target, TARGET_HALTED, HALT_TIMEOUT_MS, error);
    return target_poll(target->target, error);
}

static bool each_target(Board *board, ResetStep step, bool halt, GError **error)
{
    for (unsigned i = 0; i < board->targets->len; i++) {
        BoardTarget *target = board->targets->pdata[i];
        if (board_target_reachable(target) && !step(target, halt, error))
            return fail_within(error, "cannot reset %s: ", target->name);
    }
    return true;
}

static bool fire_all(Board *board, const char *event)
{
    for (unsigned i = 0; i < board->targets->len; i++) {
        BoardTarget *target = board->targets->pdata[i];
        bool needs_core = g_str_equal(event, "reset-init");
        if (needs_core ? is_examined(target) : target->target != NULL)
            board_fire(target, event);
    }
    return true;
}

static bool run_sequence(Board *board, ResetMode mode, GError **error)
{
    bool halt = mode != RESET_RUN;
    fire_all(board, "reset-start");
    if (!board_call_hook(board, "init_reset", modes[mode], error))
        return false;
    board_examine_all(board);

    /* All cores are prepared first, because resetting one may reset the others. */
    return fire_all(board, "reset-assert-pre") && each_target(board, prepare, halt, error) &&
           each_target(board, trigger, halt, error) && fire_all(board, "reset-assert-post") &&
           fire_all(board, "reset-deassert-pre") && each_target(board, release, halt, error) &&
           fire_all(board, "reset-deassert-post") && each_target(board, finish, halt, error) &&
           (mode != RESET_INIT || fire_all(board, "reset-init")) && fire_all(board, "reset-end");
}

/* Leaves no core held in reset, or set to halt at the next one. */
static void abandon(Board *board)
{
    set_srst(board, false, NULL);
    for (unsigned i = 0; i < board->targets->len; i++) {
        const BoardTarget *target = board->targets->pdata[i];
        if (is_examined(target) && target->target->state == TARGET_RESET)
            target_finish_reset(target->target, NULL);
    }
}

bool board_reset(Board *board, ResetMode mode, GError **error)
{
    if (!board->initialized && !board->initializing)
        return fail(error, ERROR_STATE, "a reset needs 'init' first");
    if (board->state->in_reset)
        return fail(error, ERROR_STATE, "a reset is already under way");
    board_announce_reset(board, modes[mode]);
    board->state->in_reset = true;
    bool done = board_call_hook(board, "ocd_process_reset_inner", modes[mode], error);
    board->state->in_reset = false;
    if (!done)
        abandon(board);
    return done;
}

static bool handle_reset(Call *call, GError **error)
{
    unsigned mode = RESET_RUN;
    return arg_choice(call, 0, "the mode", modes, &mode, error) &&
           (call->command->variant ? run_sequence : board_reset)(call_board(call), mode, error);
}

static bool handle_reset_chain(Call *call, GError **error)
{
    Board *board = call_board(call);
    bool srst = board->adapter->srst;
    if (board_uses_jtag(board) && board_wired(board, WIRING_TRST) &&
        !(board_set_reset_lines(board, srst, true, error) &&
          board_set_reset_lines(board, srst, false, error)))
        return false;
    return board_start_chain(board, error);
}

static bool handle_arp_reset(Call *call, GError **error)
{
    static const char *const edges[] = {"deassert", "assert", NULL};
    BoardTarget *target = board_call_target(call, NULL);
    unsigned asserting = 0;
    bool halt = false;
    if (!arg_choice(call, 0, "the edge", edges, &asserting, error) ||
        !arg_switch(call, 1, "halting", &halt, error) || !board_check_reachable(target, error))
        return false;
    if (asserting)
        return prepare(target, halt, error) && trigger(target, halt, error);
    return release(target, halt, error) && finish(target, halt, error);
}

static bool handle_soft_reset_halt(Call *call, GError **error)
{
    Target *core = call_core(call, error);
    if (!core)
        return false;
    SoftReset configured = core->soft_reset;
    core->soft_reset = SOFT_RESET_CORE;
    bool done = target_prepare_reset(core, true, error) && target_soft_reset(core, error);
    core->soft_reset = configured;
    return done && finish(board_call_target(call, NULL), true, error);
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

void reset_commands_register(Board *board)
{
    command_register(board->state->session, commands, NULL);
    board_add_object_commands(board, object_commands, NULL);
}
