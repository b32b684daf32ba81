/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeping track of the targets: examining them, polling them, and finding them again. */
#include "command/hardware/hardware.h"

#define POLL_INTERVAL_MS 100
#define FAST_POLL_INTERVAL_MS 5
#define RETRY_INTERVAL SECOND

/* Returns whether this is news. */
static bool note_failure(BoardTarget *target, const GError *failure)
{
    bool news = g_strcmp0(target->failure, failure->message) != 0;
    adapter_set_text(&target->failure, failure->message);
    target->board->state->next_retry = clock_now() + RETRY_INTERVAL;
    return news;
}

bool board_examine(BoardTarget *target, GError **error)
{
    GError *failure = NULL;
    if (board_check_reachable(target, &failure) && target_examine(target->target, &failure)) {
        g_clear_pointer(&target->failure, g_free);
        return true;
    }
    note_failure(target, failure);
    g_propagate_error(error, failure);
    return false;
}

void board_examine_all(Board *board)
{
    for (unsigned i = 0; i < board->targets->len; i++) {
        BoardTarget *target = board->targets->pdata[i];
        if (!board_target_reachable(target) || target->deferred)
            continue;
        board_fire(target, "examine-start");
        bool examined =
            (target->target->examined && !target->failure) || board_examine(target, NULL);
        if (!examined)
            g_warning("target %s examination failed: %s", target->name, target->failure);
        board_fire(target, examined ? "examine-end" : "examine-fail");
    }
}

/* The chip may have lost power, and with it what its examine-end handler had set up. */
static void retry(BoardTarget *target)
{
    if (!board_examine(target, NULL))
        return;
    g_message("[%s] answers again", target->name);
    board_fire(target, "examine-end");
}

static void poll_target(BoardTarget *target, bool may_retry)
{
    const Target *core = target->target;
    if (!core->watched && (target->failure || !core->examined)) {
        if (may_retry && (core->examined || !target->deferred))
            retry(target);
        return;
    }
    g_autoptr(GError) failure = NULL;
    if (!target_poll(target->target, &failure) && note_failure(target, failure))
        g_warning("[%s] polling failed, and will be tried again: %s", target->name,
                  failure->message);
}

static gboolean on_tick(void *pointer)
{
    const Board *board = pointer;
    BoardState *state = board->state;
    bool gated = board->adapter->srst && !board_wired(board, WIRING_SRST_NOGATE);
    if (state->polling_off || state->in_reset || state->tap_state != TAP_IDLE || gated ||
        board->adapter->trst)
        return G_SOURCE_CONTINUE;

    bool may_retry = clock_now() >= state->next_retry;
    for (unsigned i = 0; i < board->targets->len; i++) {
        if (board_target_reachable(board->targets->pdata[i]))
            poll_target(board->targets->pdata[i], may_retry);
    }
    return G_SOURCE_CONTINUE;
}

void board_start_polling(Board *board)
{
    BoardState *state = board->state;
    g_clear_handle_id(&state->poll_source, g_source_remove);
    if (board->initialized)
        state->poll_source = g_timeout_add(
            state->fast_holds ? FAST_POLL_INTERVAL_MS : POLL_INTERVAL_MS, on_tick, board);
}

void board_hold_fast_polling(Board *board)
{
    if (board->state->fast_holds++ == 0)
        board_start_polling(board);
}

void board_release_fast_polling(Board *board)
{
    if (--board->state->fast_holds == 0)
        board_start_polling(board);
}

typedef struct {
    Target *core;
    TargetState state;
    bool seen_halt;
} StateWait;

/* A `halted` handler may resume the core before the wait has had a look. */
static void note_halt(G_GNUC_UNUSED Target *core, TargetEvent event, void *wait)
{
    ((StateWait *)wait)->seen_halt |= event == TARGET_EVENT_HALTED;
}

static bool check_state(void *context, bool *done, GError **error)
{
    const StateWait *wait = context;
    if (!target_poll(wait->core, error))
        return false;
    *done = wait->core->state == wait->state || (wait->state == TARGET_HALTED && wait->seen_halt);
    return true;
}

bool board_wait_for_state(BoardTarget *target, TargetState state, unsigned milliseconds,
                          GError **error)
{
    StateWait wait = {board_target_ready(target, error), state, false};
    if (!wait.core)
        return false;
    g_autoptr(GError) failure = NULL;
    target_add_listener(wait.core, note_halt, &wait);
    bool reached = session_wait(target->board->state->session, milliseconds * MILLISECOND,
                                check_state, &wait, &failure);
    target_remove_listener(wait.core, note_halt, &wait);
    if (error_is(failure, ERROR_TIMEOUT))
        return fail(error, ERROR_TIMEOUT, "timed out while waiting for target %s to be %s",
                    target->name, target_state_name(state));
    if (!reached)
        g_propagate_error(error, g_steal_pointer(&failure));
    return reached;
}

static bool handle_poll(Call *call, GError **error)
{
    Board *board = call_board(call);
    bool on = !board->state->polling_off;
    if (call->argc == 1) {
        bool valid = arg_switch(call, 0, "polling", &on, error);
        board->state->polling_off = !on;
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

void polling_commands_register(Board *board)
{
    command_register(board->state->session, commands, NULL);
    board_add_object_commands(board, object_commands, NULL);
}
