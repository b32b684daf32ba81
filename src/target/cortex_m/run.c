/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Run control through DHCSR. */
#include "target/cortex_m/core.h"

#define CORE_TIMEOUT SECOND
/* With interrupts masked, a step over WFI ends only by a halt request. */
#define STEP_TIMEOUT (100 * MILLISECOND)

void cortex_m_note_status(CortexM *core, uint32_t status)
{
    core->reset_seen |= (status & S_RESET_ST) != 0;
    core->target.resets += (status & S_RESET_ST) != 0;
    if ((status & S_LOCKUP) && !core->lockup_seen)
        g_warning("[%s] the core is locked up after a double fault", core->target.name);
    core->lockup_seen = status & S_LOCKUP;
}

bool cortex_m_read_status(CortexM *core, uint32_t *status, GError **error)
{
    if (!mem_ap_read_word(core->ap, DHCSR, status, error))
        return false;
    cortex_m_note_status(core, *status);
    return true;
}

bool cortex_m_await(CortexM *core, uint32_t bits, const char *what, GError **error)
{
    for (Nanoseconds deadline = clock_now() + CORE_TIMEOUT;;) {
        bool last_chance = clock_now() > deadline;
        uint32_t status;
        if (!cortex_m_read_status(core, &status, error))
            return false;
        if ((status & bits) == bits)
            return true;
        if (last_chance)
            return fail(error, ERROR_TIMEOUT, "the core does not %s", what);
    }
}

bool cortex_m_enable_debug(CortexM *core, GError **error)
{
    uint32_t status;
    return cortex_m_read_status(core, &status, error) &&
           ((status & C_DEBUGEN) || (cortex_m_switch_stale_catches(core, false, error) &&
                                     mem_ap_write_word(core->ap, DHCSR, DHCSR_RUN, error)));
}

bool cortex_m_release_debug(CortexM *core, GError **error)
{
    uint32_t status;
    if (core->found_debug_enabled || core->debugging)
        return true;
    return cortex_m_read_status(core, &status, error) &&
           ((status & (C_HALT | S_HALT)) || (mem_ap_write_word(core->ap, DHCSR, DHCSR_KEY, error) &&
                                             cortex_m_switch_stale_catches(core, true, error)));
}

bool cortex_m_catch_breakpoints(Target *target, GError **error)
{
    cortex_m(target)->debugging = true;
    return cortex_m_enable_debug(cortex_m(target), error);
}

static bool find_halt_reason(CortexM *core, HaltReason if_requested, GError **error)
{
    Target *target = &core->target;
    uint32_t events;
    if (!mem_ap_read_word(core->ap, DFSR, &events, error))
        return false;
    core->at_bkpt = events & DFSR_BKPT;
    core->has_snapshot = false;
    if (events & DFSR_DWTTRAP)
        target->halt_reason = HALT_WATCHPOINT;
    else if (events & DFSR_BKPT)
        target->halt_reason = HALT_BREAKPOINT;
    else if ((events & DFSR_VCATCH) && !core->reset_caught)
        target->halt_reason = HALT_VECTOR_CATCH;
    else
        target->halt_reason = if_requested;
    return (!(events & DFSR_DWTTRAP) || cortex_m_find_hit_watchpoint(core, error)) &&
           (!core->at_bkpt || cortex_m_take_snapshot(core, error));
}

/* Writes DHCSR twice: C_MASKINTS may only change while C_HALT stays set. */
static bool add_leave_halt(CortexM *core, Batch *batch, uint32_t control, GError **error)
{
    core->debugging = true;
    core->reset_caught = core->has_snapshot = false;
    if (!core->sampling_by_halts && !cortex_m_restore_dcrdr(core, error))
        return false;
    /*
     * Behind a change of address a probe may have to repeat that address, which would spread out
     * the first halts after a resume. So for those the address is settled beforehand.
     */
    g_autoptr(Batch) ahead = core->sampling_by_halts && !control ? batch_new() : NULL;
    batch_write(ahead ?: batch, DFSR, DFSR_ALL);
    batch_write(ahead ?: batch, DHCSR, DHCSR_HALT | (control & C_MASKINTS));
    if (ahead)
        batch_read(ahead, DCRDR);
    batch_write(batch, DHCSR, DHCSR_RUN | control);
    return !ahead || mem_ap_run(core->ap, ahead, error);
}

static bool leave_halt(CortexM *core, uint32_t control, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    return add_leave_halt(core, batch, control, error) && mem_ap_run(core->ap, batch, error);
}

/* Erratum 3092511: the core will come back to the breakpoint when the handler returns. */
static bool skip_false_breakpoint(CortexM *core, bool *resumed, GError **error)
{
    Target *target = &core->target;
    bool is_false;
    uint32_t events;
    if (!cortex_m_is_false_breakpoint(core, &is_false, error))
        return false;
    if (!is_false)
        return true;
    if (!mem_ap_read_word(core->ap, DFSR, &events, error))
        return false;
    if (target->owner == OWNER_DEBUGGER || (events & DFSR_NOT_REQUESTED) != DFSR_BKPT) {
        target->halt_reason = HALT_REQUEST;
        return true;
    }
    core->at_bkpt = false;
    target_note_change(target);
    *resumed = leave_halt(core, 0, error);
    return *resumed;
}

/* Sets the reason for a halt that has just been seen, unless the core is *resumed instead. */
static bool explain_halt(CortexM *core, bool *resumed, GError **error)
{
    Target *target = &core->target;
    bool found_halted = target->state == TARGET_UNKNOWN;
    return find_halt_reason(core, found_halted ? HALT_UNKNOWN : HALT_REQUEST, error) &&
           (found_halted || target->halt_reason != HALT_BREAKPOINT ||
            skip_false_breakpoint(core, resumed, error));
}

bool cortex_m_refresh(Target *target, GError **error)
{
    CortexM *core = cortex_m(target);
    uint32_t status;
    /* The first read tells of a reset that may be over, the second of one that lasts. */
    if (!cortex_m_read_status(core, &status, error) ||
        ((status & S_RESET_ST) && !cortex_m_read_status(core, &status, error)))
        return false;
    if (status & S_RESET_ST) {
        target_note_state(target, TARGET_RESET);
        return true;
    }
    if (core->reset_seen && !core->resetting) {
        g_message("[%s] external reset detected", target->name);
        core->reset_seen = false;
    }
    bool resumed = false;
    if ((status & S_HALT) && target->state != TARGET_HALTED && !explain_halt(core, &resumed, error))
        return false;
    target_note_state(target, (status & S_HALT) && !resumed ? TARGET_HALTED : TARGET_RUNNING);
    return true;
}

bool cortex_m_halt(Target *target, GError **error)
{
    return cortex_m_catch_breakpoints(target, error) &&
           mem_ap_write_word(cortex_m(target)->ap, DHCSR, DHCSR_HALT, error);
}

/* A BKPT in the firmware would halt the core again and again. */
static bool skip_bkpt(CortexM *core, bool *skipped, GError **error)
{
    uint32_t pc;
    uint8_t code[2];
    *skipped = false;
    if (!core->at_bkpt)
        return true;
    core->at_bkpt = false;
    if (!cortex_m_read_selected(core, SELECT_PC, &pc, error))
        return false;
    if (pc != core->halt_pc)
        return true;
    if (!mem_ap_read(core->ap, pc, sizeof code, code, sizeof code, error))
        return false;
    *skipped = code[1] == THUMB_BKPT >> 8;
    return !*skipped || cortex_m_write_selected(core, SELECT_PC, pc + sizeof code, error);
}

bool cortex_m_add_resume(Target *target, Batch *batch, GError **error)
{
    bool skipped;
    CortexM *core = cortex_m(target);
    return cortex_m_unmask_after_step(core, error) && skip_bkpt(core, &skipped, error) &&
           add_leave_halt(core, batch, 0, error);
}

bool cortex_m_resume(Target *target, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    return cortex_m_add_resume(target, batch, error) &&
           mem_ap_run(cortex_m(target)->ap, batch, error);
}

static bool await_step(CortexM *core, GError **error)
{
    uint32_t events = 0;
    for (Nanoseconds deadline = clock_now() + STEP_TIMEOUT; !events && clock_now() < deadline;) {
        if (!mem_ap_read_word(core->ap, DFSR, &events, error))
            return false;
    }
    return mem_ap_write_word(core->ap, DHCSR, DHCSR_HALT | C_MASKINTS | C_STEP, error) &&
           cortex_m_await(core, S_HALT, "finish a step", error);
}

static bool end_step(void *context, GError **error)
{
    CortexM *core = context;
    return mem_ap_write_word(core->ap, DHCSR, DHCSR_HALT, error) &&
           cortex_m_unmask_after_step(core, error);
}

/* Interrupts are masked, or most steps would end in a handler. */
bool cortex_m_step(Target *target, GError **error)
{
    CortexM *core = cortex_m(target);
    bool skipped;
    if (!skip_bkpt(core, &skipped, error))
        return false;
    if (skipped) {
        target->halt_reason = HALT_STEP;
        return true;
    }
    bool stepped = cortex_m_mask_for_step(core, error) &&
                   leave_halt(core, C_STEP | C_MASKINTS, error) && await_step(core, error);
    return target_retry(end_step, core, stepped ? error : NULL) && stepped &&
           find_halt_reason(core, HALT_STEP, error);
}
