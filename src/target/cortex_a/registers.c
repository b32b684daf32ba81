/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A halted core's registers: saving, reading, writing and restoring them. */
#include "target/cortex_a/script.h"

#define WORKING_REGISTERS (REGISTER_BIT(REGISTER_ADDRESS) | REGISTER_BIT(REGISTER_DATA))
#define PLACE_REGISTERS (REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_CPSR))

void cortex_a_add_register(CortexA *core, const char *name, const char *feature, const char *type,
                           unsigned id)
{
    unsigned bits = id == REGISTER_CPSR ? 32 : 8 * core->architecture->word_size;
    Register reg = {g_intern_string(name), bits, feature, type, id};
    g_array_append_val(core->target.registers, reg);
}

/* Takes what the firmware has left in the channel out of the way. */
static bool open_channel(CortexA *core, GError **error)
{
    Stop *stop = &core->stop;
    uint32_t status = core->status;
    g_autoptr(Batch) batch = batch_new();
    core->architecture->add_opening(core, batch);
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
                   .tangled =
                       status & (core->architecture->error_bits | core->architecture->stream_mode),
                   .has_rx = takes_rx,
                   .has_tx = takes_tx,
                   .rx = batch_word(batch, rx),
                   .tx = batch_word(batch, tx)};
    return true;
}

/* Those of the `wanted` that are not known yet, in one script. */
static bool fetch(CortexA *core, uint64_t wanted, GError **error)
{
    Stop *stop = &core->stop;
    wanted &= ~stop->known;
    g_autoptr(Script) script = script_new(core);
    for (unsigned id = 0; id < REGISTER_COUNT; id++) {
        if (wanted & REGISTER_BIT(id))
            script_get_register(script, id, &stop->values[id]);
    }
    if (wanted >= REGISTER_BIT(REGISTER_SP))
        stop->dirty |= REGISTER_BIT(0);
    if (!script_run(script, error))
        return false;
    stop->known |= wanted;
    return true;
}

bool cortex_a_enter(CortexA *core, GError **error)
{
    Stop *stop = &core->stop;
    if (stop->known & PLACE_REGISTERS)
        return true;
    if (!stop->opened && !open_channel(core, error))
        return false;
    if (!core->architecture->takes_instructions(core->status))
        return fail(error, ERROR_UNSUPPORTED,
                    "the core is in AArch32 state, where only its PC sample register can be read");

    /* Two scripts: nothing is overwritten until its value is safely here. */
    if (!fetch(core, WORKING_REGISTERS, error))
        return false;
    stop->tangled |= stop->has_rx;
    if (!fetch(core, PLACE_REGISTERS, error))
        return false;
    if (!cortex_a_is_wide(core)) /* as an instruction there would read it */
        stop->values[REGISTER_PC] =
            (uint32_t)(stop->values[REGISTER_PC] - (cortex_a_is_in_thumb(core) ? 4 : 8));
    return true;
}

bool cortex_a_enter_fully(CortexA *core, GError **error)
{
    const Architecture *architecture = core->architecture;
    if (!cortex_a_enter(core, error))
        return false;
    uint64_t wanted = core->paused ? architecture->frame_registers
                                   : REGISTER_BIT(architecture->general_count) - 1;
    unsigned end = architecture->is_privileged(core) ? REGISTER_COUNT : REGISTER_FIRST_FAULT;
    for (unsigned id = REGISTER_SP; id < end; id++)
        wanted |= architecture->accessors(core, id).read ? REGISTER_BIT(id) : 0;
    return fetch(core, wanted, error);
}

bool cortex_a_get(CortexA *core, unsigned id, uint64_t *value, GError **error)
{
    Stop *stop = &core->stop;
    if (!cortex_a_enter(core, error))
        return false;
    if (id >= REGISTER_COUNT) {
        g_autoptr(Script) script = script_new(core);
        script_get_register(script, id, value);
        stop->dirty |= REGISTER_BIT(0);
        return script_run(script, error);
    }
    if (!(stop->known & REGISTER_BIT(id)) &&
        !(cortex_a_enter_fully(core, error) && fetch(core, REGISTER_BIT(id), error)))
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
    if (!cortex_a_enter(core, error))
        return false;
    value = cortex_a_is_wide(core) ? value : (uint32_t)value;
    stop->restored = false;
    stop->moved |= id == REGISTER_PC && value != stop->values[id];
    if (bit & (WORKING_REGISTERS | REGISTER_BIT(REGISTER_PC)))
        stop->dirty |= bit;
    else if (!store(core, id, value, error))
        return false;
    if (id == REGISTER_CPSR) {
        /* On ARMv7 another mode has other registers, and the PC is now unknown to the core. */
        stop->known &= WORKING_REGISTERS | PLACE_REGISTERS | stop->dirty;
        stop->dirty |= REGISTER_BIT(REGISTER_PC);
    }
    stop->values[id] = value;
    stop->known |= bit;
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

bool cortex_a_restore(CortexA *core, bool to_restart, GError **error)
{
    Stop *stop = &core->stop;
    if (stop->restored)
        return true;
    if (!stop->opened && !open_channel(core, error))
        return false;
    if (!core->architecture->takes_instructions(core->status))
        return true;
    /* What is dirty may depend on a fault that has not been seen yet. */
    if (!cortex_a_enter(core, error) || !script_settle(core, error))
        return false;
    if (to_restart && !cortex_a_is_wide(core)) /* ARMv7 restarts at the last PC written */
        stop->dirty |= REGISTER_BIT(REGISTER_PC);
    for (unsigned id = REGISTER_CPSR; id < REGISTER_COUNT; id++) {
        if (stop->dirty & REGISTER_BIT(id) && !store(core, id, stop->values[id], error))
            return false;
    }
    stop->restored = restore_last(core, error);
    stop->tangled |= stop->has_rx || stop->has_tx;
    return stop->restored;
}

bool cortex_a_let_go(CortexA *core, GError **error)
{
    const Architecture *architecture = core->architecture;
    if (!core->stop.opened)
        return true;
    if (!cortex_a_restore(core, false, error) ||
        (architecture->add_closing && !cortex_a_run(core, architecture->add_closing, error)))
        return false;
    core->stop = (Stop){0};
    return true;
}
