/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/reset.h"

#include "board/chain.h"
#include "board/polling.h"
#include "board/scan.h"
#include "target/cortex_m/debug_registers.h"

/* Long enough for a reset input's filter, where the config asks for no more. */
#define SHORTEST_PULSE_MS 1

#define HALT_TIMEOUT_MS 1000

const char *const reset_mode_names[] = {
    [RESET_RUN] = "run", [RESET_HALT] = "halt", [RESET_INIT] = "init", NULL};

/* Not cut short by an interrupt, so that no line is left asserted by one. */
static void wait_for_line(const Board *board, bool was_asserted, bool asserted, ResetTime pulse,
                          ResetTime delay)
{
    const unsigned *times = board->reset_ms;
    if (asserted != was_asserted)
        clock_sleep((asserted ? MAX(times[pulse], SHORTEST_PULSE_MS) : times[delay]) * MILLISECOND);
}

bool board_set_reset_lines(Board *board, bool srst, bool trst, GError **error)
{
    Adapter *adapter = board->adapter;
    bool had_srst = adapter->srst, had_trst = adapter->trst;
    if (!adapter_open(adapter, error) || !adapter_set_reset(adapter, srst, trst, error))
        return false;
    wait_for_line(board, had_srst, srst, SRST_PULSE, SRST_DELAY);
    wait_for_line(board, had_trst, trst, TRST_PULSE, TRST_DELAY);

    bool taps_were_reset =
        (had_trst && !trst) || (had_srst && !srst && board_wired(board, WIRING_SRST_PULLS_TRST));
    if (taps_were_reset && board_uses_jtag(board) && adapter->driver->clocks) {
        board->tap_state = TAP_RESET;
        return board_prepare_chain(board, error);
    }
    return true;
}

bool board_reset_chain(Board *board, GError **error)
{
    bool srst = board->adapter->srst;
    if (board_uses_jtag(board) && board_wired(board, WIRING_TRST) &&
        !(board_set_reset_lines(board, srst, true, error) &&
          board_set_reset_lines(board, srst, false, error)))
        return false;
    return board_start_chain(board, error);
}

static bool is_examined(const BoardTarget *target)
{
    return board_target_reachable(target) && target->target->examined;
}

static bool has_core(const BoardTarget *target)
{
    return target_find_register(target->target, "pc") != NULL;
}

static bool has_reset_handler(const BoardTarget *target)
{
    return target->board->scripting->has_handler(target->board, target, "reset-assert");
}

static bool uses_srst(const BoardTarget *target)
{
    return board_wired(target->board, WIRING_SRST) && !has_reset_handler(target);
}

static bool set_srst(Board *board, bool asserted, GError **error)
{
    return board->adapter->srst == asserted ||
           board_set_reset_lines(board, asserted, board->adapter->trst, error);
}

bool board_release_sam(BoardTarget *target, GError **error)
{
    if (!is_examined(target) && !board_examine(target, error))
        return false;
    Target *core = target->target;
    MemAp *ap = mem_ap_get(target->dap, core->ap);
    uint32_t demcr;
    /* SRST resets the debug logic too, and with it the catch that was to halt the core. */
    bool armed = !target->board->in_reset || !target->board->reset_halts ||
                 (mem_ap_read_word(ap, DEMCR, &demcr, error) &&
                  ((demcr & DEMCR_VC_CORERESET) || target_prepare_reset(core, true, error)));
    return sam_end_reset_extension(ap, armed ? error : NULL) && armed;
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
    if (board_prepare_chain(target->board, &failure) &&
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
    if (has_reset_handler(target))
        return board_fire_checked(target, "reset-assert") ||
               fail(error, ERROR_INVALID, "its reset-assert handler failed");
    if (target->deferred && !is_examined(target))
        return true;
    Target *core = board_target_ready(target, error);
    return core && target_soft_reset(core, error);
}

static bool release(BoardTarget *target, G_GNUC_UNUSED bool halt, GError **error)
{
    Board *board = target->board;
    if (!set_srst(board, false, error))
        return false;
    const ChipFamily *family = board->chip.family;
    return !family || !family->extends_reset || board_release_sam(target, error);
}

static bool finish(BoardTarget *target, bool halt, GError **error)
{
    if (!is_examined(target) && target->deferred)
        return true;
    if (!is_examined(target) && !board_examine(target, halt ? error : NULL))
        return !halt;
    if (!board_prepare_chain(target->board, error) || !target_finish_reset(target->target, error))
        return false;
    g_clear_pointer(&target->failure, g_free);
    chip_keep_settings(&target->board->chip, true, false);
    if (halt && has_core(target))
        return board_wait_for_state(target, TARGET_HALTED, HALT_TIMEOUT_MS, error);
    return target_poll(target->target, error);
}

static bool each_target(Board *board, ResetStep step, bool halt, GError **error)
{
    for (unsigned i = 0; i < board->targets->len; i++) {
        BoardTarget *target = board->targets->pdata[i];
        if (board_target_reachable(target) && !target->misses_reset && !step(target, halt, error))
            return fail_within(error, "cannot reset %s: ", target->name);
    }
    return true;
}

/* A core that is off must not keep the others from being reset. */
static void find_absent_cores(Board *board)
{
    bool any_answers = false;
    for (unsigned i = 0; i < board->targets->len; i++) {
        BoardTarget *target = board->targets->pdata[i];
        bool answers = is_examined(target) && target_refresh(target->target, NULL);
        any_answers |= answers && has_core(target);
        target->misses_reset = board_target_reachable(target) && !answers;
    }
    for (unsigned i = 0; !any_answers && i < board->targets->len; i++)
        ((BoardTarget *)board->targets->pdata[i])->misses_reset = false;
}

/* The reset may have turned them on. */
static bool rejoin_absent_cores(Board *board, bool halt, GError **error)
{
    for (unsigned i = 0; i < board->targets->len; i++) {
        BoardTarget *target = board->targets->pdata[i];
        if (!target->misses_reset || (target->deferred && !is_examined(target)))
            continue;
        if (!board_examine(target, NULL))
            g_warning("[%s] is left out of the reset: %s", target->name, target->failure);
        else if (halt && has_core(target) &&
                 !(target_halt_quietly(target->target, error) &&
                   target_poll(target->target, error)))
            return false;
    }
    return true;
}

static bool fire_all(Board *board, const char *event)
{
    for (unsigned i = 0; i < board->targets->len; i++) {
        BoardTarget *target = board->targets->pdata[i];
        bool needs_core = g_str_equal(event, "reset-init");
        if (needs_core ? is_examined(target) && !target->failure : target->target != NULL)
            board_fire(target, event);
    }
    return true;
}

bool board_run_reset_sequence(Board *board, ResetMode mode, GError **error)
{
    bool halt = mode != RESET_RUN;
    fire_all(board, "reset-start");
    if (!board->scripting->call_hook(board, "init_reset", reset_mode_names[mode], error))
        return false;
    board_examine_all(board, 0);
    find_absent_cores(board);

    /* All cores are prepared first, because resetting one may reset the others. */
    return fire_all(board, "reset-assert-pre") && each_target(board, prepare, halt, error) &&
           each_target(board, trigger, halt, error) && fire_all(board, "reset-assert-post") &&
           fire_all(board, "reset-deassert-pre") && each_target(board, release, halt, error) &&
           fire_all(board, "reset-deassert-post") && each_target(board, finish, halt, error) &&
           rejoin_absent_cores(board, halt, error) &&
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
    if (board->in_reset)
        return fail(error, ERROR_STATE, "a reset is already under way");
    board_announce_reset(board, reset_mode_names[mode]);
    board->in_reset = true;
    board->reset_halts = mode != RESET_RUN;
    bool done = board->scripting->call_hook(board, "ocd_process_reset_inner",
                                            reset_mode_names[mode], error);
    board->in_reset = false;
    if (!done)
        abandon(board);
    return done;
}

bool board_reset_edge(BoardTarget *target, bool asserting, bool halt, GError **error)
{
    if (!board_check_reachable(target, error))
        return false;
    if (asserting)
        return prepare(target, halt, error) && trigger(target, halt, error);
    return release(target, halt, error) && finish(target, halt, error);
}

bool board_reset_core(BoardTarget *target, GError **error)
{
    Target *core = board_target_ready(target, error);
    if (!core)
        return false;
    SoftReset configured = core->soft_reset;
    core->soft_reset = SOFT_RESET_CORE;
    bool done = target_prepare_reset(core, true, error) && target_soft_reset(core, error);
    core->soft_reset = configured;
    return done && finish(target, true, error);
}
