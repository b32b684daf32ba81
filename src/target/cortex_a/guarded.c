/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A halting sample in one round trip, on a probe that can check DSCR by itself (batch_guard).
 * The batch behind the halt request saves r0, and overwrites nothing. Once the host has that value,
 * two more batches read the PC, restore r0 and restart the core.
 *
 * A guard follows each instruction, so nothing runs behind one that the core has not finished.
 * Each batch fits a packet of 64 bytes. The last one starts with a guard that holds only if the
 * one before has run to its end, since the probe goes on to the next packet after a failure.
 */
#include "target/cortex_a/script.h"

/*
 * ARMv7 restarts at the last PC written, in which bit 0 must tell the instruction set. A read of
 * the PC adds 8 in ARM state and 4 in Thumb state. So 5 more in Thumb state makes that value
 * plus 8.
 */
static const uint32_t v7_find_restart_address[] = {
    0xE10F0000, /* mrs r0, cpsr */
    0xE2000020, /* and r0, r0, #CPSR_THUMB */
    0xE1800120, /* orr r0, r0, r0, lsr #2 */
    0xE08F01A0, /* add r0, pc, r0, lsr #3 */
};
#define V7_SET_RESTART_ADDRESS 0xE240F008u /* sub pc, r0, #8 */
#define V7_RESTART_OFFSET 8

static uint32_t guard_mask(const Architecture *architecture)
{
    return architecture->state_bits | architecture->control_bits | architecture->error_bits |
           DSCR_INSTRUCTION_DONE | DSCR_TX_FULL | DSCR_RX_FULL;
}

/* DSCR just after a halt request, with the channel empty. */
static uint32_t clean_halt(const CortexA *core)
{
    const Architecture *architecture = core->architecture;
    return architecture->halted_on_request | DSCR_INSTRUCTION_DONE |
           (core->status & architecture->control_bits & ~architecture->itr_enable);
}

bool cortex_a_is_clean_halt(const CortexA *core, uint32_t status)
{
    return (status & guard_mask(core->architecture)) == clean_halt(core);
}

/* `channel` has the DSCR_TX_FULL and DSCR_RX_FULL that are expected. */
static void add_guard(const CortexA *core, Batch *batch, uint32_t channel)
{
    batch_guard(batch, core->base + DBG_DSCR, guard_mask(core->architecture),
                clean_halt(core) | core->architecture->itr_enable | channel);
}

static void add_instruction(const CortexA *core, Batch *batch, uint32_t opcode, uint32_t channel)
{
    batch_write(batch, core->base + DBG_ITR, opcode);
    add_guard(core, batch, channel);
}

static void add_channel_read(const CortexA *core, Batch *batch)
{
    batch_read(batch, core->base + DBG_DTRTX);
    if (cortex_a_is_wide(core))
        batch_read(batch, core->base + DBG_DTRRX);
}

static uint64_t channel_value(const CortexA *core, const Batch *batch)
{
    return (cortex_a_is_wide(core) ? (uint64_t)batch_word(batch, 1) << 32 : 0) |
           batch_word(batch, 0);
}

/* Not every firmware stops at a mismatch, so this tries a guard that cannot hold. */
bool cortex_a_probe_checks_guards(CortexA *core)
{
    if (!dap_checks_guards(core->target.dap))
        return false;
    g_autoptr(Batch) batch = batch_new();
    g_autoptr(GError) failure = NULL;
    batch_guard(batch, core->base + DBG_MIDR, 1, ~core->midr & 1);
    batch_read(batch, core->base + DBG_MIDR);
    return !mem_ap_run(core->ap, batch, &failure) && error_is(failure, ERROR_FAULT);
}

Batch *cortex_a_submit_guarded_save(CortexA *core)
{
    Batch *batch = batch_new();
    batch_guard(batch, core->base + DBG_DSCR, guard_mask(core->architecture), clean_halt(core));
    core->architecture->add_open_itr(core, batch);
    add_instruction(core, batch, core->architecture->opcodes.transmit, DSCR_TX_FULL);
    add_channel_read(core, batch);
    mem_ap_submit(core->ap, batch);
    return batch;
}

void cortex_a_collect_guarded_save(CortexA *core, Batch *batch, bool was_clean)
{
    if (mem_ap_collect(core->ap, batch, NULL)) {
        core->stop = (Stop){.opened = true,
                            .cause = HALT_REQUEST,
                            .values = {channel_value(core, batch)},
                            .valid = REGISTER_BIT(0)};
        core->status = clean_halt(core) | core->architecture->itr_enable;
    } else if (was_clean) { /* so whatever is in the channel now is not the firmware's */
        core->stop = (Stop){.opened = true, .cause = HALT_REQUEST, .dcc_unknown = true};
    }
}

/*
 * The PC cannot be read once it has been written, so DSCR must tell how far this has come: see
 * finish_v7_resume(). That is why the channel is emptied last.
 */
static void add_v7_resume(CortexA *core, Batch *first, Batch *last)
{
    const Opcodes *opcodes = &core->architecture->opcodes;
    add_guard(core, first, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(v7_find_restart_address); i++)
        add_instruction(core, first, v7_find_restart_address[i], 0);
    batch_write(first, core->base + DBG_DTRRX, core->stop.values[0]);

    add_guard(core, last, DSCR_RX_FULL);
    add_instruction(core, last, V7_SET_RESTART_ADDRESS, DSCR_RX_FULL);
    add_instruction(core, last, opcodes->transmit, DSCR_RX_FULL | DSCR_TX_FULL);
    add_instruction(core, last, opcodes->receive, DSCR_TX_FULL);
    core->architecture->add_close_itr(core, last);
    add_channel_read(core, last);
}

static void add_v8_resume(CortexA *core, Batch *first, Batch *last)
{
    const Opcodes *opcodes = &core->architecture->opcodes;
    add_guard(core, first, 0);
    add_instruction(core, first, core->architecture->accessors(core, REGISTER_PC).read, 0);
    batch_write(first, core->base + DBG_ITR, opcodes->transmit);

    add_guard(core, last, DSCR_TX_FULL);
    add_channel_read(core, last);
    batch_write(last, core->base + DBG_DTRTX, core->stop.values[0] >> 32);
    batch_write(last, core->base + DBG_DTRRX, core->stop.values[0]);
    add_instruction(core, last, opcodes->receive, 0);
}

/* Only a guarded save reads r0 alone. After a reset, a poll would discard the saved value. */
bool cortex_a_may_resume_guarded(const CortexA *core)
{
    return core->stop.valid == REGISTER_BIT(0) && !(core->power & (PRSR_WAS_OFF | PRSR_WAS_RESET));
}

bool cortex_a_resume_guarded(CortexA *core, uint64_t *pc, GError **error)
{
    g_autoptr(Batch) first = batch_new(), last = batch_new();
    (cortex_a_is_wide(core) ? add_v8_resume : add_v7_resume)(core, first, last);
    core->architecture->add_restart(core, last);

    core->stop.dirty = REGISTER_BIT(0);
    core->stop.dcc_unknown = core->stop.guarded_resume_sent = true;
    core->in_own_halt = false;
    core->power &= ~PRSR_WAS_RESTARTED;
    mem_ap_submit(core->ap, first);
    mem_ap_submit(core->ap, last);
    bool began = mem_ap_collect(core->ap, first, error);
    if (!mem_ap_collect(core->ap, last, began ? error : NULL) || !began)
        return false;

    core->stop = (Stop){0};
    core->requested = false;
    core->status &= ~core->architecture->itr_enable;
    *pc = channel_value(core, last);
    if (!cortex_a_is_wide(core))
        *pc = (uint32_t)(*pc - V7_RESTART_OFFSET) & ~1u;
    return true;
}

/*
 * Goes on from where add_v7_resume() has stopped, and may itself fail and be called again.
 *
 *   RX full                 r0 holds the restart address plus 8
 *   else TX full, or no ITR the PC and r0 are restored
 *   else                    the PC is untouched, so the usual restore will do
 */
static bool finish_v7_resume(CortexA *core, GError **error)
{
    const Architecture *architecture = core->architecture;
    if (!script_await_idle(core, error))
        return false;
    if (!(core->status & (DSCR_RX_FULL | DSCR_TX_FULL)) && core->status & architecture->itr_enable)
        return true;
    if (core->status & DSCR_RX_FULL &&
        !(script_execute_alone(core, V7_SET_RESTART_ADDRESS, error) &&
          (core->status & DSCR_TX_FULL ||
           script_execute_alone(core, architecture->opcodes.transmit, error)) &&
          script_execute_alone(core, architecture->opcodes.receive, error)))
        return false;

    g_autoptr(Batch) batch = batch_new();
    architecture->add_close_itr(core, batch);
    if (!mem_ap_run(core->ap, batch, error) ||
        (core->status & DSCR_TX_FULL &&
         !mem_ap_read_word(core->ap, core->base + DBG_DTRTX, &(uint32_t){0}, error)) ||
        !architecture->restart(core, error))
        return false;
    core->stop = (Stop){0};
    core->requested = false;
    return true;
}

bool cortex_a_recover_guarded_resume(CortexA *core, GError **error)
{
    if (!cortex_a_is_wide(core) && !finish_v7_resume(core, error))
        return false;
    core->stop.guarded_resume_sent = false;
    return true;
}
