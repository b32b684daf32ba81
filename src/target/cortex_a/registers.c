/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A halted core's registers: saving, reading, writing and restoring them. */
#include "target/cortex_a/script.h"

#define SCRATCH_REGISTERS (REGISTER_BIT(REGISTER_ADDRESS) | REGISTER_BIT(REGISTER_DATA))
#define PC_AND_CPSR (REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_CPSR))

void cortex_a_add_register(CortexA *core, const char *name, const char *feature, const char *type,
                           unsigned id)
{
    unsigned bits = id == REGISTER_CPSR ? 32 : 8 * core->architecture->word_size;
    Register reg = {g_intern_string(name), bits, feature, type, id};
    g_array_append_val(core->target.registers, reg);
}

/* Enables the ITR, and saves the words that the firmware has left in the channel. */
static bool open_channel(CortexA *core, GError **error)
{
    Stop *stop = &core->stop;
    uint32_t status = core->status;
    if (cortex_a_is_clean_halt(core,
                               status)) { /* the usual case, without a round trip of its own */
        *stop = (Stop){.opened = true, .open_deferred = true, .cause = HALT_REQUEST};
        return true;
    }
    g_autoptr(Batch) batch = batch_new();
    core->architecture->add_open_itr(core, batch);
    size_t opened_status = batch_read(batch, core->base + DBG_DSCR);
    bool takes_rx = status & DSCR_RX_FULL, takes_tx = status & DSCR_TX_FULL;
    takes_tx &= core->architecture->takes_instructions(status);
    size_t rx = takes_rx ? batch_read(batch, core->base + DBG_DTRRX) : 0;
    size_t tx = takes_tx ? batch_read(batch, core->base + DBG_DTRTX) : 0;
    if (!mem_ap_run(core->ap, batch, error))
        return false;
    core->status = batch_word(batch, opened_status);
    *stop = (Stop){.opened = true,
                   .cause = core->architecture->halt_reason(status),
                   .dcc_unknown =
                       !(status & DSCR_INSTRUCTION_DONE) ||
                       status & (core->architecture->error_bits | core->architecture->stream_mode),
                   .has_rx = takes_rx,
                   .has_tx = takes_tx,
                   .rx = batch_word(batch, rx),
                   .tx = batch_word(batch, tx)};
    return true;
}

/* Reads those of the `wanted` that are not valid yet, in one script. */
static bool fetch(CortexA *core, uint64_t wanted, GError **error)
{
    Stop *stop = &core->stop;
    wanted &= ~stop->valid;
    g_autoptr(Script) script = script_new(core);
    for (unsigned id = 0; id < REGISTER_COUNT; id++) {
        if (wanted & REGISTER_BIT(id))
            script_get_register(script, id, &stop->values[id]);
    }
    if (wanted >= REGISTER_BIT(REGISTER_SP))
        stop->dirty |= REGISTER_BIT(0);
    if (!script_run(script, error))
        return false;
    stop->valid |= wanted;
    return true;
}

bool cortex_a_save_context(CortexA *core, GError **error)
{
    Stop *stop = &core->stop;
    if (stop->valid & PC_AND_CPSR)
        return true;
    if (!stop->opened && !open_channel(core, error))
        return false;
    if (!core->architecture->takes_instructions(core->status))
        return fail(error, ERROR_UNSUPPORTED,
                    "the core is in AArch32 state, where only its PC sample register can be read");

    /* Two scripts: no register is overwritten until its value has reached the host. */
    if (!fetch(core, SCRATCH_REGISTERS, error))
        return false;
    stop->dcc_unknown |= stop->has_rx;
    if (!fetch(core, PC_AND_CPSR, error))
        return false;
    if (!cortex_a_is_wide(core)) /* a read of the PC adds this offset */
        stop->values[REGISTER_PC] =
            (uint32_t)(stop->values[REGISTER_PC] - (cortex_a_is_in_thumb(core) ? 4 : 8));
    return true;
}

bool cortex_a_save_full_context(CortexA *core, GError **error)
{
    const Architecture *architecture = core->architecture;
    if (!cortex_a_save_context(core, error))
        return false;
    uint64_t wanted = core->in_own_halt ? architecture->frame_registers
                                        : REGISTER_BIT(architecture->general_count) - 1;
    unsigned end = architecture->is_privileged(core) ? REGISTER_COUNT : REGISTER_FIRST_FAULT;
    for (unsigned id = REGISTER_SP; id < end; id++)
        wanted |= architecture->accessors(core, id).read ? REGISTER_BIT(id) : 0;
    return fetch(core, wanted, error);
}

bool cortex_a_get(CortexA *core, unsigned id, uint64_t *value, GError **error)
{
    Stop *stop = &core->stop;
    if (!cortex_a_save_context(core, error))
        return false;
    if (id >= REGISTER_COUNT) {
        g_autoptr(Script) script = script_new(core);
        script_get_register(script, id, value);
        stop->dirty |= REGISTER_BIT(0);
        return script_run(script, error);
    }
    if (!(stop->valid & REGISTER_BIT(id)) &&
        !(cortex_a_save_full_context(core, error) && fetch(core, REGISTER_BIT(id), error)))
        return false;
    *value = stop->values[id];
    return true;
}

bool cortex_a_read_register(Target *target, const Register *reg, uint64_t *value, GError **error)
{
    return cortex_a_get(cortex_a(target), reg->id, value, error);
}

static bool store(CortexA *core, unsigned id, uint64_t value, GError **error)
{
    g_autoptr(Script) script = script_new(core);
    script_set_register(script, id, value);
    if (id == REGISTER_CPSR)
        script_execute(script, core->architecture->opcodes.synchronize);
    return script_run(script, error);
}

bool cortex_a_set(CortexA *core, unsigned id, uint64_t value, GError **error)
{
    Stop *stop = &core->stop;
    uint64_t bit = REGISTER_BIT(id);
    if (!cortex_a_save_context(core, error))
        return false;
    value = cortex_a_is_wide(core) ? value : (uint32_t)value;
    stop->restored = false;
    stop->moved |= id == REGISTER_PC && value != stop->values[id];
    if (bit & (SCRATCH_REGISTERS | REGISTER_BIT(REGISTER_PC)))
        stop->dirty |= bit;
    else if (!store(core, id, value, error))
        return false;
    if (id == REGISTER_CPSR) {
        /* On ARMv7 another mode has other registers, and the PC is now unknown to the core. */
        stop->valid &= SCRATCH_REGISTERS | PC_AND_CPSR | stop->dirty;
        stop->dirty |= REGISTER_BIT(REGISTER_PC);
    }
    stop->values[id] = value;
    stop->valid |= bit;
    return true;
}

bool cortex_a_write_register(Target *target, const Register *reg, uint64_t value, GError **error)
{
    return cortex_a_set(cortex_a(target), reg->id, value, error);
}

/* The script may be run again: nothing in it depends on what the core holds. */
static bool restore_last(CortexA *core, GError **error)
{
    const Stop *stop = &core->stop;
    g_autoptr(Script) script = script_new(core);
    if (stop->dirty & REGISTER_BIT(REGISTER_PC)) {
        uint64_t pc = stop->values[REGISTER_PC];
        script_set_register(script, REGISTER_PC,
                            cortex_a_is_in_thumb(core) ? pc | 1 : pc & ~UINT64_C(3));
    }
    if (stop->has_tx) {
        script_set_register(script, REGISTER_DATA, stop->tx);
        script_execute(script, core->architecture->opcodes.transmit_data);
    }
    if (stop->has_tx || stop->dirty & REGISTER_BIT(REGISTER_DATA))
        script_set_register(script, REGISTER_DATA, stop->values[REGISTER_DATA]);
    script_set_register(script, REGISTER_ADDRESS, stop->values[REGISTER_ADDRESS]);
    if (stop->has_tx && cortex_a_is_wide(core)) /* upper halves have passed through it */
        script_write(script, DBG_DTRTX, stop->tx);
    if (stop->has_rx)
        script_write(script, DBG_DTRRX, stop->rx);
    return script_run(script, error);
}

bool cortex_a_restore_context(CortexA *core, bool to_restart, GError **error)
{
    Stop *stop = &core->stop;
    if (stop->restored)
        return true;
    if (!stop->opened && !open_channel(core, error))
        return false;
    if (!core->architecture->takes_instructions(core->status))
        return true;
    /* What is dirty may depend on a fault that has not been seen yet. */
    if (!cortex_a_save_context(core, error) || !script_resync(core, error))
        return false;
    if (to_restart && !cortex_a_is_wide(core)) /* ARMv7 restarts at the last PC written */
        stop->dirty |= REGISTER_BIT(REGISTER_PC);
    for (unsigned id = REGISTER_CPSR; id < REGISTER_COUNT; id++) {
        if (stop->dirty & REGISTER_BIT(id) && !store(core, id, stop->values[id], error))
            return false;
    }
    stop->restored = restore_last(core, error);
    stop->dcc_unknown |= stop->has_rx || stop->has_tx;
    return stop->restored;
}

bool cortex_a_leave_halted(CortexA *core, GError **error)
{
    const Architecture *architecture = core->architecture;
    if (!core->stop.opened)
        return true;
    if (!cortex_a_restore_context(core, false, error) ||
        (architecture->add_close_itr && !cortex_a_run(core, architecture->add_close_itr, error)))
        return false;
    core->stop = (Stop){0};
    return true;
}
