/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The user's halts, steps and resets. */
#include "target/riscv/hart.h"

#include <inttypes.h>

#define STEP_TIMEOUT SECOND
#define DEFAULT_RESET_TIMEOUT (30 * SECOND)

static bool change_dcsr(Hart *hart, uint64_t mask, uint64_t bits, uint64_t *old, GError **error)
{
    return hart_read_csr(hart, CSR_DCSR, old, error) &&
           ((*old & mask) == bits || hart_write_csr(hart, CSR_DCSR, (*old & ~mask) | bits, error));
}

/* Sets what a run of the user's needs: ebreak enters Debug Mode, and `step` is DCSR_STEP or 0. */
static bool prepare_run(Hart *hart, unsigned step, GError **error)
{
    uint64_t dcsr;
    if (!hart->ebreaks_changed) {
        if (!hart_read_csr(hart, CSR_DCSR, &dcsr, error))
            return false;
        hart->found_ebreaks = dcsr & DCSR_EBREAKS_ALL;
        hart->ebreaks_changed = true;
    }
    return change_dcsr(hart, DCSR_EBREAKS_ALL | DCSR_STEP,
                       (DCSR_EBREAKS_ALL & ~hart->settings->ignored_ebreaks) | step, &dcsr, error);
}

bool hart_catch_ebreaks(Hart *hart, GError **error)
{
    return prepare_run(hart, 0, error);
}

bool riscv_catch_breakpoints(Target *target, GError **error)
{
    Hart *hart = hart_of(target);
    hart->code_changed = true; /* perhaps through another hart */
    hart->always_catches_ebreaks = hart_while_halted(hart, hart_rearm_breakpoints, NULL, error);
    return hart->always_catches_ebreaks;
}

/* Whether there is something that a reset undoes. */
static bool is_armed(const Hart *hart)
{
    return hart->always_catches_ebreaks || hart->target.breakpoints->len > 0;
}

static bool find_halt_reason(Hart *hart, GError **error)
{
    uint64_t dcsr;
    if (!hart_read_csr(hart, CSR_DCSR, &dcsr, error))
        return false;
    HaltCause cause = dcsr_cause(dcsr);
    hart->target.late_hit = false;
    if (cause == CAUSE_TRIGGER)
        return hart_explain_trigger(hart, error);
    hart->target.halt_reason = cause == CAUSE_EBREAK ? HALT_BREAKPOINT
                               : cause == CAUSE_STEP ? HALT_STEP
                                                     : HALT_REQUEST;
    return true;
}

/* A reset has cleared the triggers and dcsr. */
static bool recover_from_reset(Hart *hart, GError **error)
{
    Target *target = &hart->target;
    if (target->state == TARGET_RUNNING || target->state == TARGET_HALTED)
        g_message("[%s] external reset detected", target->name);
    scratch_invalidate(hart);
    target->state = TARGET_RESET;
    return (!is_armed(hart) || hart_while_halted(hart, hart_rearm_breakpoints, NULL, error)) &&
           hart_write_control(hart, CONTROL_ACKHAVERESET, error);
}

static void note_availability(Hart *hart, bool available)
{
    if (hart->unavailable == available && hart->target.owner != OWNER_DEBUGGER)
        g_message("[%s] hart %u is %s", hart->target.name, hart->target.core_id,
                  available ? "available again" : "unavailable: powered down or held in reset");
    hart->unavailable = !available;
}

bool riscv_refresh(Target *target, GError **error)
{
    Hart *hart = hart_of(target);
    uint32_t status;
    if (!hart_end_own_halt(hart, error) || !hart_read_status(hart, &status, error))
        return false;
    note_availability(hart, status & (STATUS_HALTED | STATUS_RUNNING));
    if (hart->unavailable) {
        target_note_state(target, TARGET_RESET);
        return true;
    }
    if (status & STATUS_HAVERESET && !recover_from_reset(hart, error))
        return false;
    if (!(status & STATUS_HALTED)) {
        scratch_invalidate(hart);
        target_note_state(target, TARGET_RUNNING);
        return true;
    }
    bool explained = target->state == TARGET_HALTED || find_halt_reason(hart, error);
    if (!scratch_finish(hart, explained, error))
        return false;
    hart->halt_requested = false;
    target_note_state(target, TARGET_HALTED);
    return true;
}

/* The user's request takes over any halt of the driver's that a failure has left standing. */
static bool request_halt(Hart *hart, bool wanted, GError **error)
{
    hart->halt_requested = wanted;
    hart->in_own_halt = hart->must_resume = false;
    return hart_write_control(hart, 0, error);
}

bool riscv_halt(Target *target, GError **error)
{
    return target->state == TARGET_HALTED || request_halt(hart_of(target), true, error);
}

static bool step_once(Hart *hart, GError **error)
{
    uint32_t status;
    uint64_t dcsr;
    bool stepped = prepare_run(hart, DCSR_STEP, error) && hart_resume(hart, error) &&
                   hart_await(hart, STATUS_HALTED, STEP_TIMEOUT, "finish the step", &status, error);
    return change_dcsr(hart, DCSR_STEP, 0, &dcsr, stepped ? error : NULL) && stepped;
}

/* A watchpoint that has stopped the hart before the access would do so again. */
static bool is_before_access(const Target *target)
{
    return target->halt_reason == HALT_WATCHPOINT && !target->late_hit;
}

static bool step(Hart *hart, GError **error)
{
    if (!is_before_access(&hart->target))
        return step_once(hart, error);
    bool stepped = hart_switch_watchpoints(hart, false, error) && step_once(hart, error);
    return hart_switch_watchpoints(hart, true, stepped ? error : NULL) && stepped;
}

static bool clear_strays(Hart *hart, GError **error)
{
    return hart->target.halt_reason != HALT_UNKNOWN || hart_clear_stray_triggers(hart, error);
}

bool riscv_step(Target *target, GError **error)
{
    Hart *hart = hart_of(target);
    bool done = clear_strays(hart, error) && step(hart, error) && find_halt_reason(hart, error);
    return scratch_finish(hart, done, error);
}

static bool prepare_resume(Hart *hart, GError **error)
{
    return clear_strays(hart, error) && (!is_before_access(&hart->target) || step(hart, error)) &&
           prepare_run(hart, 0, error);
}

bool riscv_resume(Target *target, GError **error)
{
    Hart *hart = hart_of(target);
    return scratch_finish(hart, prepare_resume(hart, error) && hart_resume(hart, error), error);
}

bool riscv_add_resume(Target *target, Batch *batch, GError **error)
{
    Hart *hart = hart_of(target);
    return scratch_finish(hart, prepare_resume(hart, error) && hart_add_resume(hart, batch, error),
                          error);
}

char *riscv_describe_halt(Target *target, GError **error)
{
    uint64_t pc;
    if (!target_read_pc(target, &pc, error))
        return NULL;
    return g_strdup_printf("halted due to %s, pc: 0x%08" PRIx64,
                           halt_reason_name(target->halt_reason), pc);
}

/* A hart leaves reset halted if haltreq is set. That is also the time to arm the breakpoints. */
bool riscv_prepare_reset(Target *target, bool halt, GError **error)
{
    Hart *hart = hart_of(target);
    hart->runs_after_reset = !halt;
    return request_halt(hart, halt || is_armed(hart), error);
}

bool riscv_soft_reset(Target *target, GError **error)
{
    Hart *hart = hart_of(target);
    uint32_t line = target->soft_reset == SOFT_RESET_CORE ? CONTROL_HARTRESET : CONTROL_NDMRESET;
    uint32_t control = 0;
    bool asserted =
        hart_write_control(hart, line, error) && dmi_read(hart->dmi, DM_CONTROL, &control, error);
    if (!hart_write_control(hart, 0, asserted ? error : NULL) || !asserted)
        return false;
    return line == CONTROL_NDMRESET || control & line ||
           fail(error, ERROR_UNSUPPORTED, "the Debug Module cannot reset the hart alone");
}

bool riscv_finish_reset(Target *target, GError **error)
{
    Hart *hart = hart_of(target);
    uint32_t status, wanted = STATUS_HALTED | (hart->halt_requested ? 0 : STATUS_RUNNING);
    bool resumes = hart->halt_requested && hart->runs_after_reset;
    Nanoseconds timeout = hart->settings->reset_timeout ?: DEFAULT_RESET_TIMEOUT;
    /* SRST may have reset the Debug Module too. */
    if (!hart_examine_module(hart, error) ||
        !hart_await(hart, wanted, timeout, "come out of reset", &status, error)) {
        request_halt(hart, false, NULL);
        return false;
    }
    if (!resumes)
        return true;
    bool resumed = riscv_refresh(target, error) && riscv_resume(target, error);
    target_note_state(target, TARGET_RESET); /* so that the next halt is reported as a new one */
    return resumed;
}

static bool restore_ebreaks(Hart *hart, G_GNUC_UNUSED void *unused, GError **error)
{
    uint64_t dcsr;
    hart->ebreaks_changed =
        !change_dcsr(hart, DCSR_EBREAKS_ALL | DCSR_STEP, hart->found_ebreaks, &dcsr, error);
    return !hart->ebreaks_changed;
}

void riscv_detach(Target *target)
{
    Hart *hart = hart_of(target);
    if (hart->halt_requested)
        request_halt(hart, false, NULL);
    if (hart->must_resume || hart->dirty)
        riscv_refresh(target, NULL);
    if (hart->ebreaks_changed)
        hart_while_halted(hart, restore_ebreaks, NULL, NULL);
}
