/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Halting, stepping and resuming, for the user and for the profiler. */
#include "target/cortex_a/core.h"

bool cortex_a_run(CortexA *core, void (*add)(CortexA *, Batch *), GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    add(core, batch);
    return mem_ap_run(core->ap, batch, error);
}

bool cortex_a_prepare_to_halt(CortexA *core, GError **error)
{
    const Architecture *architecture = core->architecture;
    return cortex_a_hold_power(core, error) &&
           (!architecture->prepare_to_halt || architecture->prepare_to_halt(core, error));
}

static bool prepare_to_restart(CortexA *core, GError **error)
{
    if (!cortex_a_prepare_to_halt(core, error) || !cortex_a_restore_context(core, true, error))
        return false;
    if (core->requested) /* a halt on request does not recur by itself */
        return true;
    /* If the link fails, only DSCR_ADVANCED tells the next breakpoint hit from this one. */
    core->stop.restarting =
        mem_ap_write_word(core->ap, core->base + DBG_RCR, RCR_CLEAR_ADVANCED, error);
    return core->stop.restarting;
}

static bool restart(CortexA *core, GError **error)
{
    if (!prepare_to_restart(core, error) || !core->architecture->restart(core, error))
        return false;
    core->stop = (Stop){0};
    return true;
}

static bool has_stopped(const CortexA *core)
{
    return cortex_a_is_halted(core) || !cortex_a_is_up(core);
}

static bool await_halt(CortexA *core, GError **error)
{
    return cortex_a_await(core, cortex_a_poll, has_stopped,
                          "halt (its code may not be debugged, or it hangs on the bus)", error) &&
           cortex_a_check_up(core, error);
}

bool cortex_a_withdraw_request(CortexA *core, GError **error)
{
    return !core->architecture->add_withdrawal ||
           cortex_a_run(core, core->architecture->add_withdrawal, error);
}

/* The profiler's halts. */

static bool is_halted_on_request(const CortexA *core)
{
    return cortex_a_is_halted(core) &&
           core->architecture->halt_reason(core->status) == HALT_REQUEST;
}

/* Acts on the status that was last read. */
static bool end_requested_halt(CortexA *core, GError **error)
{
    bool withdraws = core->architecture->add_withdrawal;
    core->in_own_halt = false;
    /* The core may take the request just before it is withdrawn. */
    if (withdraws && !is_halted_on_request(core) &&
        (!cortex_a_withdraw_request(core, error) || !cortex_a_poll(core, error)))
        return false;
    bool pending = !withdraws && cortex_a_is_on(core) && !cortex_a_is_halted(core);
    if (is_halted_on_request(core) && !restart(core, error))
        return false;
    core->requested = pending;
    return true;
}

void cortex_a_note_batch(CortexA *core, const Batch *batch, bool complete)
{
    if (batch != core->restart_batch)
        return;
    core->restart_batch = NULL;
    if (complete)
        core->stop = (Stop){0};
}

/* The words that a halt request adds to its batch. */
enum {
    POWER,
    STATUS_BEFORE,
    STATUS_AFTER,
};

/* *was_clean tells whether the core halted at once, as cortex_a_is_clean_halt() has it. */
static bool request_halt(CortexA *core, Batch *batch, bool guarded, bool *was_halted,
                         bool *was_clean, GError **error)
{
    size_t first = batch_read(batch, core->base + DBG_PRSR);
    batch_read(batch, core->base + DBG_DSCR);
    core->architecture->add_halt_request(core, batch);
    batch_read(batch, core->base + DBG_DSCR);

    mem_ap_submit(core->ap, batch);
    g_autoptr(Batch) save =
        guarded && !core->stop.opened ? cortex_a_submit_guarded_save(core) : NULL;
    bool complete = mem_ap_collect(core->ap, batch, error);
    size_t words = batch->words->len - MIN(batch->words->len, first);
    cortex_a_note_batch(core, batch, words > POWER);
    if (words > POWER)
        cortex_a_note_power(core, batch_word(batch, first + POWER));
    *was_halted = words > STATUS_BEFORE &&
                  core->architecture->is_halted(batch_word(batch, first + STATUS_BEFORE));
    *was_clean = complete && cortex_a_is_clean_halt(core, batch_word(batch, first + STATUS_AFTER));
    if (complete)
        core->status = batch_word(batch, first + STATUS_AFTER);
    if (save)
        cortex_a_collect_guarded_save(core, save, *was_clean);
    return complete;
}

bool cortex_a_begin_own_halt(CortexA *core, Batch *batch, bool guarded, HaltResult *result,
                             GError **error)
{
    if (!cortex_a_check_up(core, error) || !cortex_a_prepare_to_halt(core, error))
        return false;
    bool was_halted, was_clean;
    g_autoptr(GError) failure = NULL;
    request_halt(core, batch, guarded, &was_halted, &was_clean, &failure);
    core->requested |= !was_halted;
    if (!cortex_a_check_up(core, error))
        return false;
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (!await_halt(core, error) || (was_halted && !cortex_a_withdraw_request(core, error)))
        return false;
    core->in_own_halt = !was_halted && is_halted_on_request(core);
    *result = (HaltResult){.outcome = core->in_own_halt ? HALT_SAMPLED : HALT_FOREIGN,
                           .immediate = was_clean && !core->stop.dcc_unknown};
    return true;
}

static bool try_to_end_halt(void *context, GError **error)
{
    CortexA *core = context;
    bool certain = core->in_own_halt && !core->stop.dcc_unknown;
    return !core->requested ||
           ((certain || cortex_a_poll(core, error)) && end_requested_halt(core, error));
}

bool cortex_a_end_own_halt(CortexA *core, GError **error)
{
    return target_retry(try_to_end_halt, core, error);
}

bool cortex_a_release(CortexA *core, GError **error)
{
    return core->debugging || core->capturing ||
           (cortex_a_restore_saved(core, SAVED_FOR_TRIGGERS, error) &&
            cortex_a_restore_saved(core, SAVED_FOR_POWER, error));
}

void cortex_a_begin_capture(CortexA *core)
{
    core->capturing = true;
    core->warned_of_power = false;
}

static bool release(void *core, GError **error)
{
    return cortex_a_release(core, error);
}

bool cortex_a_end_capture(Target *target, GError **error)
{
    cortex_a(target)->capturing = false;
    return target_retry(release, cortex_a(target), error);
}

/* The user's halts. */

static bool note_halt(CortexA *core, GError **error)
{
    core->target.halt_reason = core->architecture->halt_reason(core->status);
    return core->target.halt_reason != HALT_WATCHPOINT || cortex_a_find_watch_address(core, error);
}

/* The catch for semihosting also takes the firmware's own supervisor calls, which must go on. */
static bool handle_svc(CortexA *core, TargetState *state, GError **error)
{
    Target *target = &core->target;
    bool foreign = false;
    if (!cortex_a_examine_svc(core, &foreign, error))
        return false;
    if (!foreign)
        return true;
    if (target_find_breakpoint(target, false, core->stop.values[REGISTER_PC])) {
        target->halt_reason = HALT_BREAKPOINT;
        return true;
    }
    if (target->owner == OWNER_DEBUGGER) {
        target->halt_reason = HALT_REQUEST;
        return true;
    }
    if (!cortex_a_step(target, error))
        return false;
    if (target->halt_reason != HALT_STEP)
        return true;
    *state = TARGET_RUNNING;
    return restart(core, error);
}

bool cortex_a_refresh(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    if (!cortex_a_poll(core, error) ||
        (core->requested && (!end_requested_halt(core, error) || !cortex_a_release(core, error) ||
                             !cortex_a_poll(core, error))))
        return false;
    TargetState state = TARGET_RUNNING;
    if (!cortex_a_is_on(core)) {
        /* Once only: an operating system may switch an idle core off many times a second. */
        if (!core->warned_of_power)
            g_warning("[%s] the core is powered down", target->name);
        core->warned_of_power = true;
        state = TARGET_UNKNOWN;
    } else if (!cortex_a_is_up(core)) {
        state = TARGET_RESET;
    } else if (cortex_a_is_halted(core) && !(core->requested && is_halted_on_request(core))) {
        state = TARGET_HALTED;
    }
    if (state == TARGET_HALTED && target->state != TARGET_HALTED &&
        (!note_halt(core, error) ||
         (target->halt_reason == HALT_VECTOR_CATCH && !handle_svc(core, &state, error))))
        return false;
    target_note_state(target, state);
    return true;
}

bool cortex_a_start_debugging(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    if (!cortex_a_check_up(core, error))
        return false;
    core->debugging = true;
    return cortex_a_prepare_to_halt(core, error) &&
           cortex_a_save_and_set(core, SAVED_FOR_DEBUGGING, core->base + DBG_DSCR,
                                 DSCR_HALTING_DEBUG, DSCR_HALTING_DEBUG, error);
}

bool cortex_a_halt(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    if (!cortex_a_poll(core, error) || !cortex_a_start_debugging(target, error))
        return false;
    core->requested = core->in_own_halt = false; /* the user takes over any halt of ours */
    return cortex_a_is_halted(core) ||
           cortex_a_run(core, core->architecture->add_halt_request, error);
}

/* An instruction that branches to itself, or waits for an interrupt, may never end its step. */
static bool run_one_instruction(CortexA *core, GError **error)
{
    const Architecture *architecture = core->architecture;
    uint32_t mask = architecture->interrupts_masked;
    if (!cortex_a_save_context(core, error) || !architecture->arm_step(core, error) ||
        !cortex_a_save_and_set(core, SAVED_FOR_STEP, core->base + DBG_DSCR, mask, mask, error) ||
        !restart(core, error) || !cortex_a_poll(core, error))
        return false;
    return await_halt(core, NULL) ||
           (cortex_a_run(core, architecture->add_halt_request, error) && await_halt(core, error));
}

static bool step_instruction(CortexA *core, GError **error)
{
    Target *target = &core->target;
    /* A watchpoint halts the core before the access, and would do so again. */
    bool passes_watch = target->halt_reason == HALT_WATCHPOINT;
    bool stepped = cortex_a_start_debugging(target, error) &&
                   (!passes_watch || cortex_a_program_comparators(core, false, error)) &&
                   run_one_instruction(core, error);
    GError **first_error = stepped ? error : NULL;
    if (!cortex_a_restore_saved(core, SAVED_FOR_STEP, first_error) ||
        (passes_watch && !cortex_a_program_comparators(core, true, first_error)) || !stepped ||
        !note_halt(core, error))
        return false;
    if (target->halt_reason != HALT_WATCHPOINT &&
        !core->architecture->met_breakpoint_instruction(core->status))
        target->halt_reason = HALT_STEP;
    return true;
}

bool cortex_a_step(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    bool skipped = false, before_request = false;
    if (!cortex_a_skip_trap(core, &skipped, error) ||
        (!skipped && !cortex_a_is_before_svc_request(core, &before_request, error)))
        return false;
    if (!skipped && !before_request)
        return step_instruction(core, error);
    core->stop.moved = skipped;
    target->halt_reason = skipped ? HALT_STEP : HALT_BREAKPOINT;
    return true;
}

/* Moves the core past a watchpoint or trap instruction that would halt it again at once. */
static bool pass_cause(CortexA *core, GError **error)
{
    Target *target = &core->target;
    bool at_watchpoint = target->halt_reason == HALT_WATCHPOINT &&
                         target_find_breakpoint(target, true, target->watch_address);
    bool skipped;
    return (at_watchpoint ? step_instruction(core, error)
                          : cortex_a_skip_trap(core, &skipped, error)) &&
           cortex_a_restore_saved(core, SAVED_FOR_STEP, error);
}

bool cortex_a_resume(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    return pass_cause(core, error) && restart(core, error) && cortex_a_release(core, error);
}

bool cortex_a_add_resume(Target *target, Batch *batch, GError **error)
{
    CortexA *core = cortex_a(target);
    if (!pass_cause(core, error) || !prepare_to_restart(core, error))
        return false;
    if (core->architecture->add_close_itr)
        core->architecture->add_close_itr(core, batch);
    core->architecture->add_restart(core, batch);
    core->restart_batch = batch;
    return true;
}
