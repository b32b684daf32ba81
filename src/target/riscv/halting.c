/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Halts of the driver's own. Each ends in a resume only if dcsr says that the request caused it. */
#include "target/riscv/hart.h"

/* What the specification allows a hart for either. */
#define HALT_TIMEOUT SECOND
#define RESUME_TIMEOUT SECOND

/* For a hart that has refused before. The wait keeps other cores and commands off the link. */
#define SHORT_HALT_TIMEOUT (5 * MILLISECOND)

#define FENCE_I 0x0000100Fu

/* What an unwinder starts from, and the scratch registers. They come along with the halt. */
#define LIKELY_SLOTS (SLOT_BIT(X_RA) | SLOT_BIT(X_SP) | SLOT_BIT(X_S0) | SLOT_BIT(X_S1))

/* A hart without that instruction has no cache for it to flush, so an exception is no failure. */
static bool flush_code(Hart *hart, GError **error)
{
    if (!hart->code_changed || hart->program_room == 0)
        return true;
    if (!scratch_borrow(hart, 0, error))
        return false;
    g_autoptr(Batch) batch = commands_begin(hart);
    g_autoptr(GError) failure = NULL;
    commands_add_program(hart, batch, (uint32_t[]){FENCE_I}, 1);
    commands_add_read(hart, batch, REGNO_X0 + X_S0, hart->xlen, COMMAND_POSTEXEC);
    hart->code_changed = !commands_run(hart, batch, &failure) && !error_is(failure, ERROR_FAULT);
    if (hart->code_changed)
        g_propagate_error(error, g_steal_pointer(&failure));
    return !hart->code_changed;
}

bool hart_add_go(Hart *hart, Batch *batch, GError **error)
{
    if (!flush_code(hart, error) || !scratch_give_back(hart, error))
        return false;
    scratch_forget(hart);
    hart->halt_requested = false;
    hart_add_control(hart, batch, CONTROL_RESUMEREQ);
    return true;
}

bool hart_go(Hart *hart, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    if (!hart_add_go(hart, batch, error))
        return false;
    batch_read(batch, DM_STATUS);
    if (!dmi_run(hart->dmi, batch, error))
        return false;
    uint32_t status = batch_word(batch, 0);
    return status & STATUS_RESUMEACK ||
           hart_await(hart, STATUS_RESUMEACK | STATUS_HAVERESET | STATUS_UNAVAILABLE,
                      RESUME_TIMEOUT, "resume", &status, error);
}

/* Adds commands to a batch that leaves the hart halted, runs it, and tells why the hart stopped. */
static bool learn_stop(Hart *hart, Batch *batch, StopCause *cause, GError **error)
{
    uint64_t dcsr, slots = LIKELY_SLOTS | (hart->abstract_csrs ? SLOT_BIT(SLOT_PC) : 0);
    size_t index = scratch_add_learning(hart, batch, slots), dcsr_index = batch->reads;
    if (hart->abstract_csrs)
        commands_add_read(hart, batch, CSR_DCSR, 32, 0);
    if (!commands_run(hart, batch, error))
        return false;
    scratch_take_values(hart, batch, index, slots);
    if (hart->abstract_csrs)
        dcsr = batch_word(batch, dcsr_index);
    else if (!hart_read_csr(hart, CSR_DCSR, &dcsr, error))
        return false;
    *cause = dcsr_cause(dcsr);
    return true;
}

static bool ask_halted_hart(Hart *hart, StopCause *cause, GError **error)
{
    g_autoptr(Batch) batch = commands_begin(hart);
    return hart_measure(hart, error) && learn_stop(hart, batch, cause, error);
}

/* The readings of dmstatus around a halt request. */
enum {
    BEFORE,
    AFTER
};

typedef struct {
    Batch *batch;
    size_t first_word;
} Request;

/* The batch has selected the hart. */
static Request add_request(const Hart *hart, Batch *batch)
{
    batch_write(batch, DM_ABSTRACTCS, ABSTRACTCS_ERROR);
    size_t first_word = batch_read(batch, DM_STATUS);
    hart_add_control(hart, batch, CONTROL_HALTREQ);
    batch_read(batch, DM_STATUS);
    return (Request){batch, first_word};
}

static uint32_t *request_status(Request request, unsigned when)
{
    return &g_array_index(request.batch->words, uint32_t, request.first_word + when);
}

/* Leaves *cause alone if the hart is unavailable. */
static bool stop_patiently(Hart *hart, Request request, StopCause *cause, GError **error)
{
    if (!dmi_run(hart->dmi, request.batch, error))
        return false;
    /* A reset may have ended an earlier halt, and with it the debt for what was borrowed. */
    if (*request_status(request, BEFORE) & STATUS_RUNNING)
        scratch_forget(hart);
    uint32_t status = *request_status(request, AFTER);
    hart->prompt = status & STATUS_HALTED;
    Nanoseconds timeout = hart->has_refused ? SHORT_HALT_TIMEOUT : HALT_TIMEOUT;
    if (!hart->prompt &&
        !hart_await(hart, STATUS_HALTED | STATUS_UNAVAILABLE, timeout, "halt", &status, error))
        return false;
    return !(status & STATUS_HALTED) || ask_halted_hart(hart, cause, error);
}

/* All in one round trip. If the hart was late after all, it gets a second, patient request. */
static bool stop_at_once(Hart *hart, Request request, StopCause *cause, GError **error)
{
    g_autoptr(GError) failure = NULL;
    unsigned command_cycles = hart->command_cycles;
    hart_add_control(hart, request.batch, 0); /* no command may start while haltreq is set */
    bool stopped = learn_stop(hart, request.batch, cause, &failure);
    hart->prompt = stopped && *request_status(request, AFTER) & STATUS_HALTED;
    /* A batch that had to be repeated has found the halt of its own first run. */
    if (stopped && hart->command_cycles != command_cycles)
        *request_status(request, BEFORE) = STATUS_RUNNING;
    if (stopped)
        return true;
    if (!error_is(failure, ERROR_STATE)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    g_autoptr(Batch) again = commands_begin(hart);
    return stop_patiently(hart, add_request(hart, again), cause, error);
}

static bool stop(Hart *hart, Request request, GError **error)
{
    StopCause cause = 0;
    bool for_user = hart->halt_requested || hart->target.state == TARGET_HALTED;
    hart->owes_resume = !for_user;
    hart->known = hart->borrowed;
    bool stopped = (hart->prompt ? stop_at_once : stop_patiently)(hart, request, &cause, error);
    if (stopped && *request_status(request, BEFORE) & STATUS_HALTED)
        hart->owes_resume = false;
    if (!stopped)
        return false;
    hart->in_pause = cause != 0;
    if (hart->in_pause && cause != STOPPED_BY_REQUEST)
        hart->owes_resume = false;
    return true;
}

bool riscv_halt_for_sample(Target *target, Batch *batch, G_GNUC_UNUSED const Prefetch *prefetch,
                           G_GNUC_UNUSED const GArray *addresses, HaltResult *result,
                           GError **error)
{
    Hart *hart = hart_of(target);
    GError *failure = NULL;
    Request request = add_request(hart, batch);
    if (!stop(hart, request, &failure)) {
        hart->has_refused |= error_is(failure, ERROR_TIMEOUT);
        g_propagate_error(error, failure);
        return false;
    }
    hart->has_refused = false;
    /* Without a sample the engine refreshes the hart's state, which a reset calls for. */
    bool was_reset = *request_status(request, AFTER) & STATUS_HAVERESET;
    bool ours = hart->in_pause && hart->owes_resume && !was_reset;
    *result =
        (HaltResult){.outcome = ours ? HALT_SAMPLED : HALT_FOREIGN, .immediate = hart->prompt};
    return ours || hart_end_own_halt(hart, error);
}

bool riscv_resume_from_sample(Target *target, HaltResult *result, GError **error)
{
    Hart *hart = hart_of(target);
    result->has_pc = result->has_pc || hart_read_csr(hart, CSR_DPC, &result->pc, error);
    return result->has_pc && hart_end_own_halt(hart, error);
}

/* For when there is no telling how far a request of ours has got. */
static bool withdraw(Hart *hart, GError **error)
{
    uint32_t status;
    StopCause cause;
    if (!commands_await(hart, error) || !hart_read_status(hart, &status, error))
        return false;
    if (!(status & STATUS_HALTED)) {
        /* One that is unavailable may come back halted, with its registers as we left them. */
        hart->owes_resume = status & STATUS_UNAVAILABLE;
        if (!hart->owes_resume)
            scratch_forget(hart);
        return true;
    }
    if (!ask_halted_hart(hart, &cause, error) ||
        !(cause == STOPPED_BY_REQUEST ? hart_go : scratch_give_back)(hart, error))
        return false;
    scratch_forget(hart);
    hart->owes_resume = false;
    return true;
}

static bool end_halt(void *context, GError **error)
{
    Hart *hart = context;
    bool halted = hart->in_pause;
    hart->in_pause = false;
    if (!hart->owes_resume)
        return !halted || scratch_finish(hart, true, error);
    if (!halted)
        return withdraw(hart, error);
    hart->owes_resume = !hart_go(hart, error);
    return !hart->owes_resume;
}

bool hart_end_own_halt(Hart *hart, GError **error)
{
    return target_retry(end_halt, hart, error);
}

bool hart_while_halted(Hart *hart, HaltedWork work, void *context, GError **error)
{
    Target *target = &hart->target;
    if (hart_stands_still(hart))
        return scratch_finish(hart, work(hart, context, error), error);
    g_autoptr(Batch) batch = commands_begin(hart);
    bool done = hart_end_own_halt(hart, error) && stop(hart, add_request(hart, batch), error) &&
                (hart->in_pause ||
                 fail(error, ERROR_STATE, "hart %u is unavailable: powered down or held in reset",
                      target->core_id)) &&
                work(hart, context, error);
    return hart_end_own_halt(hart, done ? error : NULL) && done;
}
