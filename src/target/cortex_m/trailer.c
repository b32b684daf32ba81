/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How every burst begins, and the reads that end it: they tell what has become of the core
 * meanwhile. */
#include "target/cortex_m/core.h"

enum {
    STATUS,
    MONITOR_CONTROL,
    DWT_CONTROL,
    CYCLES
};

static unsigned trailer_words(const Burst *burst)
{
    return burst->has_cycles ? CYCLES + 1 : MONITOR_CONTROL + 1;
}

void cortex_m_begin_burst(Burst *burst)
{
    burst->batch = batch_new();
    if (burst->resumes_core) {
        batch_write(burst->batch, DFSR, DFSR_ALL);
        batch_write(burst->batch, DHCSR, DHCSR_HALT); /* a failed step may have left C_MASKINTS */
        batch_write(burst->batch, DHCSR, DHCSR_RUN);
    }
}

void cortex_m_add_trailer(const CortexM *core, Burst *burst)
{
    static const uint32_t addresses[] = {[STATUS] = DHCSR,
                                         [MONITOR_CONTROL] = DEMCR,
                                         [DWT_CONTROL] = DWT_CTRL,
                                         [CYCLES] = DWT_CYCCNT};
    burst->has_cycles = core->has_cycle_counter && core->trace_enabled;
    for (unsigned i = 0; i < trailer_words(burst); i++)
        batch_read(burst->batch, addresses[i]);
}

Trailer cortex_m_take_trailer(CortexM *core, Burst *burst)
{
    const Batch *batch = burst->batch;
    size_t first = batch->reads - trailer_words(burst);
    Trailer trailer = {batch_word(batch, first + STATUS),
                       batch_word(batch, first + MONITOR_CONTROL)};
    cortex_m_note_status(core, trailer.status);
    burst->unsettled |= core->reset_seen;
    core->trace_enabled = trailer.demcr & DEMCR_TRCENA;
    burst->has_cycles = burst->has_cycles && core->trace_enabled &&
                        (batch_word(batch, first + DWT_CONTROL) & DWT_CTRL_CYCCNTENA);
    if (burst->has_cycles)
        burst->cycles = batch_word(batch, first + CYCLES);
    return trailer;
}
