/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Halts of the driver's own. Each ends in a resume only if the request caused it. */
#include "target/riscv/hart.h"

/* What the specification allows a hart for either. */
#define HALT_TIMEOUT SECOND
#define RESUME_TIMEOUT SECOND

/* For a hart that has timed out before. The wait keeps other cores and commands off the link. */
#define SHORT_HALT_TIMEOUT (5 * MILLISECOND)

#define FENCE_I 0x0000100Fu

/* What an unwinder starts from, and the scratch registers. */
#define FRAME_SLOTS (SLOT_BIT(X_RA) | SLOT_BIT(X_SP) | SLOT_BIT(X_S0) | SLOT_BIT(X_S1))

/* A hart without that instruction has no cache for it to flush, so an exception is no failure. */
static bool flush_code(Hart *hart, GError **error)
{
    if (!hart->code_changed || hart->program_room == 0)
        return true;
    if (!scratch_save(hart, 0, error))
        return false;
    g_autoptr(Batch) batch = commands_begin(hart);
    g_autoptr(GError) failure = NULL;
    commands_add_program(hart, batch, (uint32_t[]){FENCE_I}, 1);
    commands_add_run(hart, batch);
    hart->code_changed = !commands_run(hart, batch, &failure) && !error_is(failure, ERROR_FAULT);
    if (hart->code_changed)
        g_propagate_error(error, g_steal_pointer(&failure));
    return !hart->code_changed;
}

bool hart_add_resume(Hart *hart, Batch *batch, GError **error)
{
    if (!flush_code(hart, error) || !scratch_restore(hart, error))
        return false;
    scratch_invalidate(hart);
    hart->halt_requested = false;
    hart_add_control(hart, batch, CONTROL_RESUMEREQ);
    return true;
}

bool hart_resume(Hart *hart, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    if (!hart_add_resume(hart, batch, error))
        return false;
    batch_read(batch, DM_STATUS);
    if (!dmi_run(hart->dmi, batch, error))
        return false;
    uint32_t status = batch_word(batch, 0);
    if (!(status & STATUS_RESUMEACK) &&
        !hart_await(hart, STATUS_RESUMEACK | STATUS_HAVERESET | STATUS_UNAVAILABLE, RESUME_TIMEOUT,
                    "resume", &status, error))
        return false;
    /* One that has just become unavailable may have missed the request, and come back halted. */
    hart->must_resume = hart->must_resume && (status & STATUS_UNAVAILABLE);
    return true;
}

/*
 * Runs a batch that leaves the hart halted, with reads of `slots`. Abstract CSR access also gives
 * the PC and *dcsr; otherwise this saves s0 for hart_read_dpc_and_dcsr().
 */
static bool read_context(Hart *hart, Batch *batch, uint64_t slots, uint64_t *dcsr, GError **error)
{
    slots |= SLOT_BIT(hart->abstract_csrs ? SLOT_PC : X_S0);
    size_t index = scratch_add_reads(hart, batch, slots), dcsr_index = batch->reads;
    if (hart->abstract_csrs)
        commands_add_read(hart, batch, CSR_DCSR, 32, 0);
    if (!commands_run(hart, batch, error))
        return false;
    scratch_take_values(hart, batch, index, slots);
    if (hart->abstract_csrs)
        *dcsr = batch_word(batch, dcsr_index);
    return true;
}

static bool examine_halted_hart(Hart *hart, uint64_t slots, HaltCause *cause, GError **error)
{
    uint64_t dcsr = 0;
    if (!hart_probe_xlen(hart, error))
        return false;
    g_autoptr(Batch) batch = commands_begin(hart);
    if (!hart->abstract_csrs)
        hart_add_dpc_program(hart, batch);
    bool read = read_context(hart, batch, slots, &dcsr, error) &&
                (hart->abstract_csrs || hart_read_dpc_and_dcsr(hart, &dcsr, error));
    *cause = dcsr_cause(dcsr);
    return read;
}

typedef struct {
    uint64_t slots;         /* the registers to read along with the halt */
    uint32_t status_before; /* dmstatus */
    HaltCause cause;        /* 0 if the hart is unavailable */
} Halt;

/* The batch has selected the hart. Returns the index of dmstatus as it was before the request. */
static size_t add_request(const Hart *hart, Batch *batch)
{
    batch_write(batch, DM_ABSTRACTCS, ABSTRACTCS_ERROR);
    if (hart->halts_at_once && !hart->abstract_csrs)
        hart_add_dpc_program(hart, batch);
    size_t before = batch_read(batch, DM_STATUS);
    hart_add_control(hart, batch, CONTROL_HALTREQ);
    return before;
}

static bool halt_and_poll(Hart *hart, Batch *batch, Halt *halt, GError **error)
{
    size_t before = add_request(hart, batch), after = batch_read(batch, DM_STATUS);
    if (!dmi_run(hart->dmi, batch, error))
        return false;
    halt->status_before = batch_word(batch, before);
    /* A reset may have ended an earlier halt, whose dirty registers must then not be restored. */
    if (halt->status_before & STATUS_RUNNING)
        scratch_invalidate(hart);
    uint32_t status = batch_word(batch, after);
    hart->halts_at_once = status & STATUS_HALTED;
    Nanoseconds timeout = hart->halt_timed_out ? SHORT_HALT_TIMEOUT : HALT_TIMEOUT;
    if (!hart->halts_at_once &&
        !hart_await(hart, STATUS_HALTED | STATUS_UNAVAILABLE, timeout, "halt", &status, error))
        return false;
    return !(status & STATUS_HALTED) || examine_halted_hart(hart, halt->slots, &halt->cause, error);
}

/*
 * The hart ran one scan before the request. An ebreak that it has met since will halt it again
 * after the resume, and no trigger is set, so dcsr is not worth the longer halt.
 */
static bool may_skip_cause(const Hart *hart, uint32_t status_before)
{
    return status_before & STATUS_RUNNING && hart->target.breakpoints->len == 0;
}

/* The reads go in the batch of the request. A hart that is too slow for that is asked again. */
static bool halt_and_read(Hart *hart, Batch *batch, Halt *halt, GError **error)
{
    g_autoptr(GError) failure = NULL;
    unsigned command_cycles = hart->command_cycles;
    size_t before = add_request(hart, batch);
    hart_add_control(hart, batch, 0); /* no command may start while haltreq is set */
    uint64_t dcsr = CAUSE_REQUEST << DCSR_CAUSE_SHIFT;
    hart->halts_at_once =
        read_context(hart, batch, halt->slots, &dcsr, &failure) &&
        (hart->abstract_csrs ||
         hart_read_dpc_and_dcsr(
             hart, may_skip_cause(hart, batch_word(batch, before)) ? NULL : &dcsr, &failure));
    halt->cause = hart->halts_at_once ? dcsr_cause(dcsr) : 0;
    if (!hart->halts_at_once && !error_is(failure, ERROR_STATE)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    g_autoptr(Batch) again = hart->halts_at_once ? NULL : commands_begin(hart);
    if (again && !halt_and_poll(hart, again, halt, error))
        return false;
    halt->status_before = batch_word(batch, before);
    /* A batch that had to be repeated has found the halt of its own first run. */
    if (!again && hart->command_cycles != command_cycles)
        halt->status_before &= ~STATUS_HALTED;
    return true;
}

static bool begin_own_halt(Hart *hart, Batch *batch, Halt *halt, GError **error)
{
    hart->must_resume = !hart->halt_requested && hart->target.state != TARGET_HALTED;
    hart->valid = hart->dirty;
    if (!(hart->halts_at_once ? halt_and_read : halt_and_poll)(hart, batch, halt, error))
        return false;
    hart->in_own_halt = halt->cause != 0;
    if (halt->status_before & STATUS_HALTED || (hart->in_own_halt && halt->cause != CAUSE_REQUEST))
        hart->must_resume = false;
    return true;
}

bool riscv_halt_for_sample(Target *target, Batch *batch, const Prefetch *prefetch,
                           G_GNUC_UNUSED const GArray *addresses, HaltResult *result,
                           GError **error)
{
    Hart *hart = hart_of(target);
    GError *failure = NULL;
    Halt halt = {.slots = prefetch && prefetch->count == 0 ? 0 : FRAME_SLOTS};
    if (!begin_own_halt(hart, batch, &halt, &failure)) {
        hart->halt_timed_out |= error_is(failure, ERROR_TIMEOUT);
        g_propagate_error(error, failure);
        return false;
    }
    hart->halt_timed_out = false;
    /* Without a sample the engine refreshes the hart's state, which a reset calls for. */
    bool ours = hart->in_own_halt && hart->must_resume && !(halt.status_before & STATUS_HAVERESET);
    *result = (HaltResult){.outcome = ours ? HALT_SAMPLED : HALT_FOREIGN,
                           .immediate = hart->halts_at_once};
    return ours || hart_end_own_halt(hart, error);
}

bool riscv_resume_from_sample(Target *target, HaltResult *result, GError **error)
{
    Hart *hart = hart_of(target);
    result->has_pc = result->has_pc || hart_read_csr(hart, CSR_DPC, &result->pc, error);
    return result->has_pc && hart_end_own_halt(hart, error);
}

/* After a failure, when it is not known whether the hart has taken the request. */
static bool withdraw(Hart *hart, GError **error)
{
    uint32_t status;
    HaltCause cause;
    if (!commands_await(hart, error) || !hart_read_status(hart, &status, error))
        return false;
    if (!(status & STATUS_HALTED)) {
        /* One that is unavailable may come back halted, with its registers as we left them. */
        hart->must_resume = status & STATUS_UNAVAILABLE;
        if (!hart->must_resume)
            scratch_invalidate(hart);
        return true;
    }
    if (!examine_halted_hart(hart, 0, &cause, error) ||
        !(cause == CAUSE_REQUEST ? hart_resume : scratch_restore)(hart, error))
        return false;
    scratch_invalidate(hart);
    hart->must_resume &= cause == CAUSE_REQUEST;
    return true;
}

static bool end_halt(void *context, GError **error)
{
    Hart *hart = context;
    bool halted = hart->in_own_halt;
    hart->in_own_halt = false;
    if (!hart->must_resume)
        return !halted || scratch_finish(hart, true, error);
    return (halted ? hart_resume : withdraw)(hart, error);
}

bool hart_end_own_halt(Hart *hart, GError **error)
{
    return target_retry(end_halt, hart, error);
}

bool hart_while_halted(Hart *hart, HaltedWork work, void *context, GError **error)
{
    Target *target = &hart->target;
    if (hart_is_halted(hart))
        return scratch_finish(hart, work(hart, context, error), error);
    g_autoptr(Batch) batch = commands_begin(hart);
    bool done = hart_end_own_halt(hart, error) && begin_own_halt(hart, batch, &(Halt){0}, error) &&
                (hart->in_own_halt ||
                 fail(error, ERROR_STATE, "hart %u is unavailable: powered down or held in reset",
                      target->core_id)) &&
                work(hart, context, error);
    return hart_end_own_halt(hart, done ? error : NULL) && done;
}
