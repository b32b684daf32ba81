/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Resets, and catching the core as it comes out of one. */
#include "target/cortex_m/core.h"

/* A boot ROM may keep the debug port shut for a while. */
#define RESET_TIMEOUT (2 * SECOND)
/* After this long without a sign of a reset, there will be none. */
#define RESET_START_TIMEOUT (300 * MILLISECOND)

bool cortex_m_prepare_reset(Target *target, bool halt, GError **error)
{
    CortexM *core = cortex_m(target);
    uint32_t status, demcr;
    core->resetting = true;
    core->halt_after_reset = halt;
    core->reset_caught = false;
    core->step_mask = 0;
    if (!cortex_m_read_status(core, &status, error))
        return false;
    core->reset_seen = false;
    /* A halted core is caught too, and resumed afterwards, so that none of the old program runs. */
    if (!halt && !(status & S_HALT))
        return true;
    if (!cortex_m_catch_breakpoints(target, error) ||
        !mem_ap_read_word(core->ap, DEMCR, &demcr, error))
        return false;
    core->found_reset_catch = demcr & DEMCR_VC_CORERESET;
    core->reset_caught = true;
    return mem_ap_write_word(core->ap, DFSR, DFSR_ALL, error) &&
           mem_ap_write_word(core->ap, DEMCR, demcr | DEMCR_VC_CORERESET, error);
}

bool cortex_m_soft_reset(Target *target, GError **error)
{
    CortexM *core = cortex_m(target);
    /* Only ARMv7-M has VECTRESET, and only for a halted core. */
    bool core_only = target->soft_reset == SOFT_RESET_CORE && !core->baseline && !core->armv8;
    if (core_only && !(cortex_m_halt(target, error) && cortex_m_await(core, S_HALT, "halt", error)))
        return false;
    uint32_t request = core_only ? AIRCR_VECTRESET : AIRCR_SYSRESETREQ;
    g_autoptr(GError) cause = NULL;
    /* The reset may swallow the answer to the write that causes it. */
    if (mem_ap_write_word(core->ap, AIRCR, AIRCR_KEY | request, &cause) ||
        !error_is(cause, ERROR_LINK))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool await_end_of_reset(CortexM *core, uint32_t *status, GError **error)
{
    for (Nanoseconds start = clock_now();; clock_sleep(MILLISECOND)) {
        Nanoseconds waited = clock_now() - start;
        bool last_chance = waited > RESET_TIMEOUT;
        if (!cortex_m_read_status(core, status, last_chance ? error : NULL)) {
            if (last_chance)
                return fail_within(error, "the core does not answer after the reset: ");
        } else if (*status & S_RESET_ST) {
            if (last_chance)
                return fail(error, ERROR_TIMEOUT, "the core is held in reset");
        } else if (core->reset_seen) {
            return true;
        } else if (waited > RESET_START_TIMEOUT) {
            g_warning("[%s] the core shows no sign of a reset; check 'reset_config'",
                      core->target.name);
            return true;
        }
    }
}

/* Some chips reset their debug logic too. */
static bool restore_comparators(CortexM *core, GError **error)
{
    Target *target = &core->target;
    if ((core->debugging && !cortex_m_enable_debug(core, error)) ||
        (core->trace_users && !cortex_m_enable_trace(core, error)))
        return false;
    for (unsigned i = 0; i < target->breakpoints->len; i++) {
        Breakpoint *breakpoint = g_ptr_array_index(target->breakpoints, i);
        if (breakpoint->kind != BREAK_SOFTWARE &&
            !(cortex_m_clear_breakpoint(target, breakpoint, error) &&
              cortex_m_set_breakpoint(target, breakpoint, error)))
            return false;
    }
    return true;
}

/* Some boot ROMs run with debug turned off, and the vector catch then never happens. */
static bool halt_at_start(CortexM *core, GError **error)
{
    uint32_t events, pc;
    if (!cortex_m_halt(&core->target, error) ||
        !cortex_m_await(core, S_HALT, "halt after reset", error) ||
        !mem_ap_read_word(core->ap, DFSR, &events, error))
        return false;
    if ((events & DFSR_VCATCH) || !core->reset_seen)
        return true;
    if (!cortex_m_read_selected(core, SELECT_PC, &pc, error))
        return false;
    g_warning("[%s] the core did not halt at its reset vector, and has run on to 0x%08x. To stop "
              "it sooner, set a hardware breakpoint before the reset",
              core->target.name, pc);
    return true;
}

static bool take_over(CortexM *core, GError **error)
{
    Target *target = &core->target;
    uint32_t status;
    if (!await_end_of_reset(core, &status, error))
        return false;
    if (core->halt_after_reset && !halt_at_start(core, error))
        return false;
    if (core->reset_caught && !core->found_reset_catch &&
        !cortex_m_change_demcr(core, DEMCR_VC_CORERESET, false, error))
        return false;
    if (!restore_comparators(core, error))
        return false;
    core->at_bkpt = false;
    /* A breakpoint that the core has reached since the reset halts it again at once. */
    bool halted_for_reset = core->reset_caught || target->soft_reset == SOFT_RESET_CORE;
    return core->halt_after_reset || !halted_for_reset || !(status & S_HALT) ||
           cortex_m_resume(target, error);
}

bool cortex_m_finish_reset(Target *target, GError **error)
{
    CortexM *core = cortex_m(target);
    bool taken_over = take_over(core, error);
    core->resetting = core->reset_seen = false;
    target->state = TARGET_RESET;
    return taken_over;
}
