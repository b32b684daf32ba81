/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What any batch of a capture asks a Cortex-M, apart from samples. */
#include "target/cortex_m/core.h"

/* The words of a status. The last three are read only where the cycle counter may run. */
enum {
    STATUS,
    MONITOR_CONTROL,
    DWT_CONTROL,
    CYCLES,
    CYCLES_AGAIN,
    STATUS_WORDS,
};

static void submit(Target *target, Batch *batch)
{
    mem_ap_submit(cortex_m(target)->ap, batch);
}

static bool collect(Target *target, Batch *batch, GError **error)
{
    return mem_ap_collect(cortex_m(target)->ap, batch, error);
}

static void add_poll(G_GNUC_UNUSED Target *target, Batch *batch)
{
    batch_read(batch, DHCSR);
}

static CoreStatus decode_poll(Target *target, uint32_t status)
{
    cortex_m_note_status(cortex_m(target), status);
    return (CoreStatus){.running = !cortex_m_is_halted(status),
                        .asleep = status & S_SLEEP,
                        .locked_up = status & S_LOCKUP};
}

/* DFSR comes first while halting, since it tells whether a batch has run over another's halt. */
static void add_status(Target *target, Batch *batch)
{
    static const uint32_t addresses[] = {[STATUS] = DHCSR,
                                         [MONITOR_CONTROL] = DEMCR,
                                         [DWT_CONTROL] = DWT_CTRL,
                                         [CYCLES] = DWT_CYCCNT,
                                         [CYCLES_AGAIN] = DWT_CYCCNT};
    const CortexM *core = cortex_m(target);
    if (core->sampling_by_halts)
        batch_read(batch, DFSR);
    unsigned count = core->has_cycle_counter && core->trace_enabled ? STATUS_WORDS : DWT_CONTROL;
    for (unsigned i = 0; i < count; i++)
        batch_read(batch, addresses[i]);
}

static CoreStatus decode_status(Target *target, const uint32_t *words, unsigned count)
{
    CortexM *core = cortex_m(target);
    uint32_t events = 0;
    if (core->sampling_by_halts) {
        events = *words++;
        count--;
    }
    CoreStatus status = decode_poll(target, words[STATUS]);
    core->trace_enabled = words[MONITOR_CONTROL] & DEMCR_TRCENA;
    status.has_cycles = count == STATUS_WORDS && core->trace_enabled && !core->reset_seen &&
                        (words[DWT_CONTROL] & DWT_CTRL_CYCCNTENA);
    status.cycles = status.has_cycles ? words[CYCLES] : 0;
    status.clock_stands =
        status.has_cycles && status.asleep && words[CYCLES_AGAIN] == words[CYCLES];
    if (core->sampling_by_halts) {
        bool new_catch = (words[MONITOR_CONTROL] & DEMCR_VECTOR_CATCHES) && !core->traps_armed;
        status.needs_prepare = (status.running && (events & DFSR_NOT_REQUESTED)) || new_catch ||
                               !(words[STATUS] & C_DEBUGEN);
    } else {
        /* Firmware has turned the DWT off, and from some point on its words are junk. */
        status.needs_prepare = status.spoils_samples = !core->trace_enabled;
    }
    status.needs_prepare |= core->reset_seen;
    return status;
}

const BatchOps cortex_m_batches = {
    .submit = submit,
    .collect = collect,
    .traits = target_dap_traits,
    .access_time = target_dap_access_time,
    .add_poll = add_poll,
    .decode_poll = decode_poll,
    .add_status = add_status,
    .decode_status = decode_status,
    .add_resume = cortex_m_add_resume,
    .polls_sleep = true,
    .reads_memory = true,
};
