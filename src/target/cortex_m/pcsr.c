/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples from DWT_PCSR, which the core does not notice. */
#include "target/cortex_m/core.h"

#define PCSR_ABSENT 0u
#define PCSR_NO_ADDRESS 0xFFFFFFFFu

/* A core may have no address to give while it sleeps, so the trial waits for it to wake. */
#define TRIAL_ROUNDS 40
#define TRIAL_READS 64

static bool is_address(uint32_t word)
{
    return word != PCSR_ABSENT && word != PCSR_NO_ADDRESS;
}

static bool settle(Source *source, GError **error)
{
    return cortex_m_enable_trace(cortex_m(source->target), error);
}

static void submit(Source *source, Burst *burst)
{
    CortexM *core = cortex_m(source->target);
    cortex_m_begin_burst(burst);
    for (unsigned i = 0; i < burst->clusters->len; i++) {
        const Cluster *cluster = burst_cluster(burst, i);
        if (cluster->pause)
            batch_pause(burst->batch, cluster->pause);
        batch_repeat(burst->batch, ACCESS_SAMPLE, DWT_PCSR, cluster->count);
    }
    cortex_m_add_trailer(core, burst);
    mem_ap_submit(core->ap, burst->batch);
}

/* How many of the burst's words are samples of a running core. */
static unsigned count_samples(CortexM *core, Burst *burst)
{
    Trailer trailer = cortex_m_take_trailer(core, burst);
    if (!(trailer.demcr & DEMCR_TRCENA)) {
        /* Firmware turned the DWT off, and from some point on the words are junk. */
        burst->lost = burst->count;
        burst->unsettled = true;
        return 0;
    }
    unsigned count = burst->count;
    if (trailer.status & S_HALT) {
        while (count > 0 && !is_address(batch_word(burst->batch, count - 1)))
            count--;
        burst_cut_short(burst, count);
    }
    return count;
}

static bool collect(Source *source, Burst *burst, GError **error)
{
    CortexM *core = cortex_m(source->target);
    bool complete = mem_ap_collect(core->ap, burst->batch, error);
    unsigned count = MIN(burst->batch->words->len, burst->count);
    if (complete)
        count = count_samples(core, burst);
    else
        burst->lost = burst->count - count;

    g_array_set_size(burst->samples, count);
    for (unsigned i = 0; i < count; i++) {
        uint32_t word = batch_word(burst->batch, i);
        g_array_index(burst->samples, Sample, i) =
            (Sample){.pc = word & ~1u, .has_pc = is_address(word)};
    }
    return complete;
}

static bool close_source(Source *source, GError **error)
{
    CortexM *core = cortex_m(source->target);
    g_free(source);
    return cortex_m_release_trace(core, error);
}

static const SourceOperations operations = {settle, submit, collect, close_source};

/* No ID register tells whether there is a PCSR; only reading it does. */
static bool try_out(Source *source, GError **error)
{
    bool present = false;
    for (unsigned round = 0; round < TRIAL_ROUNDS; round++) {
        g_autoptr(Batch) batch = batch_new();
        batch_repeat(batch, ACCESS_READ, DWT_PCSR, TRIAL_READS);
        if (!mem_ap_run(cortex_m(source->target)->ap, batch, error))
            return false;
        for (unsigned i = 0; i < TRIAL_READS; i++) {
            if (is_address(batch_word(batch, i)))
                return true;
            present |= batch_word(batch, i) != PCSR_ABSENT;
        }
        if (!present)
            return fail(error, ERROR_UNSUPPORTED, "this core has no PC sample register (DWT_PCSR)");
        if (source->target->state != TARGET_RUNNING)
            return true;
        clock_sleep(MILLISECOND);
    }
    source->doubtful = true;
    return true;
}

Source *cortex_m_open_pcsr(Target *target, GError **error)
{
    CortexM *core = cortex_m(target);
    const Adapter *adapter = mem_ap_adapter(core->ap);
    if (!cortex_m_hold_trace(core, error))
        return NULL;
    Source *source = g_new(Source, 1);
    *source = (Source){.operations = &operations,
                       .target = target,
                       .can_resume = true,
                       .sample_time = SWD_TRANSFER_CLOCKS * SECOND / adapter->clock_hz,
                       .frame = adapter->frame};
    if (try_out(source, error))
        return source;
    close_source(source, NULL);
    return NULL;
}
