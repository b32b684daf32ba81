/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/polling.h"

#define POLL_INTERVAL_MS 100
#define FAST_POLL_INTERVAL_MS 5
#define RETRY_INTERVAL SECOND

/* Returns whether this is news. */
static bool note_failure(BoardTarget *target, const GError *failure)
{
    bool news = g_strcmp0(target->failure, failure->message) != 0;
    adapter_set_text(&target->failure, failure->message);
    target->board->next_retry = clock_now() + RETRY_INTERVAL;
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

static bool examine_when_awake(BoardTarget *target, Nanoseconds deadline)
{
    for (;;) {
        g_autoptr(GError) failure = NULL;
        if (board_examine(target, &failure))
            return true;
        if (!target->dap || !worth_retrying(failure, deadline))
            return false;
    }
}

void board_examine_all(Board *board, Nanoseconds deadline)
{
    for (unsigned i = 0; i < board->targets->len; i++) {
        BoardTarget *target = board->targets->pdata[i];
        if (!board_target_reachable(target) || target->deferred)
            continue;
        board_fire(target, "examine-start");
        bool examined =
            (target->target->examined && !target->failure) || examine_when_awake(target, deadline);
        if (examined && target_find_register(target->target, "pc"))
            deadline = 0;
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
    if (core->owner != OWNER_CAPTURE && (target->failure || !core->examined)) {
        if (may_retry && (core->examined || !target->deferred))
            retry(target);
        return;
    }
    g_autoptr(GError) failure = NULL;
    if (!target_poll(target->target, &failure) && note_failure(target, failure))
        g_warning("[%s] polling failed, and will be tried again: %s", target->name,
                  failure->message);
}

static void keep_chip_settings(Board *board)
{
    unsigned resets = 0;
    bool in_capture = false;
    for (unsigned i = 0; i < board->targets->len; i++) {
        const Target *core = ((const BoardTarget *)board->targets->pdata[i])->target;
        resets += core ? core->resets : 0;
        in_capture |= core && core->owner == OWNER_CAPTURE;
    }
    chip_keep_settings(&board->chip, resets != board->resets_seen, in_capture);
    board->resets_seen = resets;
}

static gboolean on_tick(void *pointer)
{
    Board *board = pointer;
    bool gated = board->adapter->srst && !board_wired(board, WIRING_SRST_NOGATE);
    if (board->polling_off || board->in_reset || board->tap_state != TAP_IDLE || gated ||
        board->adapter->trst)
        return G_SOURCE_CONTINUE;

    bool may_retry = clock_now() >= board->next_retry;
    for (unsigned i = 0; i < board->targets->len; i++) {
        if (board_target_reachable(board->targets->pdata[i]))
            poll_target(board->targets->pdata[i], may_retry);
    }
    if (board->chip.family)
        keep_chip_settings(board);
    return G_SOURCE_CONTINUE;
}

void board_start_polling(Board *board)
{
    g_clear_handle_id(&board->poll_source, g_source_remove);
    if (board->initialized)
        board->poll_source = g_timeout_add(
            board->fast_holds ? FAST_POLL_INTERVAL_MS : POLL_INTERVAL_MS, on_tick, board);
}

void board_hold_fast_polling(Board *board)
{
    if (board->fast_holds++ == 0)
        board_start_polling(board);
}

void board_release_fast_polling(Board *board)
{
    if (--board->fast_holds == 0)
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
    bool reached = target->board->scripting->wait(target->board, milliseconds * MILLISECOND,
                                                  check_state, &wait, &failure);
    target_remove_listener(wait.core, note_halt, &wait);
    if (error_is(failure, ERROR_TIMEOUT))
        return fail(error, ERROR_TIMEOUT, "timed out while waiting for target %s to be %s",
                    target->name, target_state_name(state));
    if (!reached)
        g_propagate_error(error, g_steal_pointer(&failure));
    return reached;
}
