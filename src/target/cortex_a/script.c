/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "target/cortex_a/script.h"

typedef enum {
    STEP_EXECUTE,
    STEP_WRITE,
    STEP_FETCH,
} StepKind;

typedef struct {
    StepKind kind;
    unsigned offset;
    uint32_t value;
    uint64_t *result;
    size_t word; /* in the batch: DSCR after an instruction, or the value fetched */
} Step;

struct Script {
    CortexA *core;
    GArray *steps;
};

Script *script_new(CortexA *core)
{
    Script *script = g_new(Script, 1);
    *script = (Script){core, g_array_new(false, false, sizeof(Step))};
    return script;
}

void script_free(Script *script)
{
    g_array_unref(script->steps);
    g_free(script);
}

static void add_step(Script *script, Step step)
{
    g_array_append_val(script->steps, step);
}

static Step *step_at(const Script *script, unsigned index)
{
    return &g_array_index(script->steps, Step, index);
}

void script_execute(Script *script, uint32_t opcode)
{
    add_step(script, (Step){STEP_EXECUTE, DBG_ITR, .value = opcode});
}

void script_write(Script *script, unsigned offset, uint32_t value)
{
    add_step(script, (Step){STEP_WRITE, offset, .value = value});
}

void script_get_register(Script *script, unsigned id, uint64_t *value)
{
    const Opcodes *opcodes = &script->core->architecture->opcodes;
    if (id >= REGISTER_SP) {
        script_execute(script, script->core->architecture->accessors(script->core, id).read);
        id = 0;
    }
    script_execute(script, opcodes->transmit | id << opcodes->register_shift);
    add_step(script, (Step){STEP_FETCH, .result = value});
}

void script_set_register(Script *script, unsigned id, uint64_t value)
{
    const Opcodes *opcodes = &script->core->architecture->opcodes;
    if (cortex_a_is_wide(script->core))
        script_write(script, DBG_DTRTX, value >> 32);
    script_write(script, DBG_DTRRX, value);
    script_execute(script, opcodes->receive | (id < REGISTER_SP ? id : 0)
                                                  << opcodes->register_shift);
    if (id >= REGISTER_SP)
        script_execute(script, script->core->architecture->accessors(script->core, id).write);
}

void script_add_mode(const CortexA *core, Batch *batch, bool streaming)
{
    const Architecture *architecture = core->architecture;
    uint32_t control = core->status & architecture->control_bits;
    batch_write(batch, core->base + DBG_DSCR,
                control | (streaming ? architecture->stream_mode : 0));
}

/* Resynchronising with the core after a failure. */

static bool is_idle(const CortexA *core)
{
    return core->status & DSCR_INSTRUCTION_DONE || !core->architecture->is_halted(core->status);
}

bool script_await_idle(CortexA *core, GError **error)
{
    return cortex_a_await(core, cortex_a_read_status, is_idle, "finish an instruction", error) &&
           (core->architecture->is_halted(core->status) ||
            fail(error, ERROR_STATE, "the core is no longer halted"));
}

bool script_execute_alone(CortexA *core, uint32_t opcode, GError **error)
{
    return mem_ap_write_word(core->ap, core->base + DBG_ITR, opcode, error) &&
           cortex_a_read_status(core, error) && script_await_idle(core, error);
}

static bool has_faulted(const CortexA *core)
{
    return core->status & core->architecture->error_bits &&
           !(core->status & core->architecture->overrun_bits);
}

static void note_fault(CortexA *core)
{
    Stop *stop = &core->stop;
    stop->dirty |= stop->valid & ~(REGISTER_BIT(REGISTER_FIRST_FAULT) - 1);
    /* Before the PC is known, the error is one that an earlier debugger left. */
    if (core->architecture->opcodes.return_from_fault && stop->valid & REGISTER_BIT(REGISTER_PC)) {
        stop->took_exception = true;
        stop->dirty |= REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_CPSR);
    }
}

/* Leaves the core idle, without errors, and with the channel as empty as it can be made. */
static bool resync(CortexA *core, GError **error)
{
    const Opcodes *opcodes = &core->architecture->opcodes;
    Stop *stop = &core->stop;
    if (!cortex_a_read_status(core, error) || !script_await_idle(core, error))
        return false;
    if (has_faulted(core))
        note_fault(core);

    g_autoptr(Batch) batch = batch_new();
    script_add_mode(core, batch, false);
    core->architecture->add_open_itr(core, batch); /* the failed batch may have been the first */
    batch_write(batch, core->base + DBG_RCR, RCR_CLEAR_ERRORS);
    batch_read(batch, core->base + DBG_DSCR);
    if (core->status & DSCR_TX_FULL)
        batch_read(batch, core->base + DBG_DTRTX);
    if (!mem_ap_run(core->ap, batch, error))
        return false;

    if (core->status & DSCR_RX_FULL && stop->valid & REGISTER_BIT(0)) {
        stop->dirty |= REGISTER_BIT(0);
        if (!script_execute_alone(core, opcodes->receive, error))
            return false;
    }
    bool returns = stop->took_exception;
    stop->took_exception = false; /* cleared first, so that a retry cannot return twice */
    return !returns || script_execute_alone(core, opcodes->return_from_fault, error);
}

bool script_resync(CortexA *core, GError **error)
{
    core->stop.dcc_unknown = core->stop.dcc_unknown && !resync(core, error);
    return !core->stop.dcc_unknown;
}

/* The channel's state counts as unknown until finish() has seen that the core kept up. */
static bool begin(CortexA *core, GError **error)
{
    if (!script_resync(core, error))
        return false;
    core->stop.dcc_unknown = true;
    core->stop.restored = false;
    return true;
}

static bool finish(CortexA *core, bool *kept_up, GError **error)
{
    if (!script_await_idle(core, error))
        return false;
    if (has_faulted(core))
        return script_resync(core, error) &&
               fail(error, ERROR_FAULT, "the core refused the access");
    *kept_up = *kept_up && !(core->status & core->architecture->overrun_bits);
    core->stop.dcc_unknown = !*kept_up;
    return true;
}

bool script_run_raw(CortexA *core, Batch *batch, size_t status_word, bool *kept_up, GError **error)
{
    if (!begin(core, error) || !mem_ap_run(core->ap, batch, error))
        return false;
    core->status = batch_word(batch, status_word);
    /* A read of DTRTX after the status is valid only if the core was idle by then. */
    *kept_up = is_idle(core) || status_word + 1 == batch->reads;
    return finish(core, kept_up, error);
}

/* Running. */

static void add_accesses(const CortexA *core, Batch *batch, Step *step)
{
    if (step->kind == STEP_FETCH) {
        step->word = batch_read(batch, core->base + DBG_DTRTX);
        if (cortex_a_is_wide(core))
            batch_read(batch, core->base + DBG_DTRRX);
        return;
    }
    batch_write(batch, core->base + step->offset, step->value);
    /* On ARMv7 this read is also what lets the next access through. */
    if (step->kind == STEP_EXECUTE)
        step->word = batch_read(batch, core->base + DBG_DSCR);
}

static bool run_steps(Script *script, unsigned first, unsigned end, bool *kept_up, GError **error)
{
    CortexA *core = script->core;
    g_autoptr(Batch) batch = batch_new();
    if (core->stop.open_deferred)
        core->architecture->add_open_itr(core, batch);
    core->stop.open_deferred = false;
    for (unsigned i = first; i < end; i++)
        add_accesses(core, batch, step_at(script, i));
    if (!begin(core, error) || !mem_ap_run(core->ap, batch, error))
        return false;

    *kept_up = true;
    for (unsigned i = first; i < end; i++) {
        const Step *step = step_at(script, i);
        if (step->kind == STEP_EXECUTE) {
            core->status = batch_word(batch, step->word);
            *kept_up &= is_idle(core) || i + 1 == end;
        } else if (step->kind == STEP_FETCH) {
            uint64_t high = cortex_a_is_wide(core) ? batch_word(batch, step->word + 1) : 0;
            *step->result = high << 32 | batch_word(batch, step->word);
        }
    }
    return finish(core, kept_up, error);
}

bool script_run(Script *script, GError **error)
{
    unsigned count = script->steps->len;
    bool kept_up = true;
    if (count > 0 && !run_steps(script, 0, count, &kept_up, error))
        return false;
    if (kept_up)
        return true;
    for (unsigned first = 0, end = 1; end <= count; end++) {
        if (end < count && step_at(script, end - 1)->kind != STEP_EXECUTE)
            continue;
        if (!run_steps(script, first, end, &kept_up, error))
            return false;
        if (!kept_up)
            return fail(error, ERROR_STATE, "something else uses the core's debug channel");
        first = end;
    }
    return true;
}
