/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples from DBGPCSR, EDPCSR or PMPCSR, which the core does not notice. */
#include "target/cortex_a/core.h"

#define NO_ADDRESS 0xFFFFFFFFu

/* A core may have no address to give while it sleeps, so the trial waits for it to wake. */
#define TRIAL_ROUNDS 40
#define TRIAL_READS 16

enum {
    AUTH_NON_SECURE_SAMPLING = 3 << 2,
    AUTH_SECURE_SAMPLING = 3 << 6,
};

/* What follows the samples of a burst. */
enum {
    TRAILER_POWER,
    TRAILER_STATUS,
    TRAILER_AUTHENTICATION,
};

typedef struct {
    Source source;
    SampleRegister reg;
    unsigned words; /* of each sample */
    bool told_of_ban;
} Pcsr;

static Sample decode(const Pcsr *pcsr, const Batch *batch, unsigned index)
{
    uint32_t word = batch_word(batch, (size_t)index * pcsr->words);
    if (word == NO_ADDRESS)
        return (Sample){0};
    bool thumb = word & 1;
    switch (pcsr->reg.format) {
    case SAMPLE_V8: {
        /* The top byte may hold the exception level; in a PC it only repeats bit 55. */
        uint64_t high = batch_word(batch, 2 * (size_t)index + 1) & 0x00FFFFFF;
        high |= high & 0x00800000 ? 0xFF000000 : 0;
        return (Sample){.pc = high << 32 | (word & ~1u), .has_pc = true};
    }
    case SAMPLE_V7_BRANCH_TARGET:
        return (Sample){.pc = word & ~3u, .has_pc = true};
    case SAMPLE_V7_OFFSET:
        word -= thumb ? 4 : 8;
        break;
    case SAMPLE_V7_PLAIN:
        break;
    }
    /* With bits 1:0 at 10 the core is in Jazelle state, and the rest is not defined. */
    return (word & 3) == 2 ? (Sample){0} : (Sample){.pc = word & ~1u, .has_pc = true};
}

/* The read of the low word captures the high one, so the two belong together. */
static void add_samples(const Pcsr *pcsr, Batch *batch, unsigned count)
{
    if (pcsr->words == 1)
        batch_repeat(batch, ACCESS_SAMPLE, pcsr->reg.address, count);
    for (unsigned i = 0; pcsr->words == 2 && i < count; i++) {
        batch_repeat(batch, ACCESS_SAMPLE, pcsr->reg.address, 1);
        batch_repeat(batch, ACCESS_SAMPLE, pcsr->reg.high_address, 1);
    }
}

static void add_trailer(const CortexA *core, Batch *batch)
{
    batch_read(batch, core->base + DBG_PRSR);
    batch_read(batch, core->base + DBG_DSCR);
    batch_read(batch, core->base + CORESIGHT_AUTHSTATUS);
}

/* Each field is absent, or says whether it is allowed. Returns whether any allows it. */
static bool check_permission(Pcsr *pcsr, uint32_t authentication)
{
    uint32_t fields = AUTH_NON_SECURE_SAMPLING | AUTH_SECURE_SAMPLING;
    uint32_t present = authentication & fields & 0xAA, allowed = authentication << 1 & present;
    if (allowed != present && !pcsr->told_of_ban)
        g_warning("[%s] the chip forbids sampling%s; such samples count as invalid",
                  pcsr->source.target->name, allowed ? " of Secure code" : "");
    pcsr->told_of_ban |= allowed != present;
    return allowed || !present;
}

static bool settle(Source *source, GError **error)
{
    CortexA *core = cortex_a(source->target);
    return cortex_a_sense(core, error) &&
           (!cortex_a_is_up(core) || cortex_a_hold_power(core, error));
}

static void submit(Source *source, Burst *burst)
{
    CortexA *core = cortex_a(source->target);
    burst->batch = batch_new();
    /* After a failure the trailer shows a halted core, which the region then resumes anew. */
    if (burst->resumes_core)
        cortex_a_add_resume(core, burst->batch, NULL);
    for (unsigned i = 0; i < burst->clusters->len; i++) {
        const Cluster *cluster = burst_cluster(burst, i);
        if (cluster->pause)
            batch_pause(burst->batch, cluster->pause);
        add_samples((Pcsr *)source, burst->batch, cluster->count);
    }
    add_trailer(core, burst->batch);
    mem_ap_submit(core->ap, burst->batch);
}

/* How many of the burst's samples are of a running core. */
static unsigned count_samples(Pcsr *pcsr, Burst *burst)
{
    CortexA *core = cortex_a(pcsr->source.target);
    size_t trailer = (size_t)burst->count * pcsr->words;
    cortex_a_note_power(core, batch_word(burst->batch, trailer + TRAILER_POWER));
    core->status = batch_word(burst->batch, trailer + TRAILER_STATUS);
    burst->unsettled |= !!(core->power & (PRSR_WAS_OFF | PRSR_WAS_RESET));

    unsigned count = burst->count;
    while (count > 0 && !decode(pcsr, burst->batch, count - 1).has_pc)
        count--;
    if (cortex_a_is_halted(core) || !cortex_a_is_up(core)) {
        burst_cut_short(burst, count);
        return count;
    }
    if (count < burst->count)
        check_permission(pcsr, batch_word(burst->batch, trailer + TRAILER_AUTHENTICATION));
    return burst->count;
}

static bool collect(Source *source, Burst *burst, GError **error)
{
    Pcsr *pcsr = (Pcsr *)source;
    CortexA *core = cortex_a(source->target);
    bool complete = mem_ap_collect(core->ap, burst->batch, error);
    if (complete && burst->resumes_core && core->stop.restarting)
        core->stop = (Stop){0};
    unsigned count = MIN(burst->batch->words->len / pcsr->words, burst->count);
    if (complete)
        count = count_samples(pcsr, burst);
    else
        burst->lost = burst->count - count;
    for (unsigned i = 0; i < count; i++)
        burst_add_sample(burst, decode(pcsr, burst->batch, i));
    return complete;
}

static bool close_source(Source *source, GError **error)
{
    Target *target = source->target;
    g_free(source);
    return cortex_a_end_capture(target, error);
}

static const SourceOperations operations = {settle, submit, collect, close_source};

/* ID registers may promise a register that the chip's maker has left unconnected. */
static bool try_out(Pcsr *pcsr, GError **error)
{
    CortexA *core = cortex_a(pcsr->source.target);
    for (unsigned round = 0; round < TRIAL_ROUNDS; round++) {
        g_autoptr(Batch) batch = batch_new();
        add_samples(pcsr, batch, TRIAL_READS);
        size_t authentication = batch_read(batch, core->base + CORESIGHT_AUTHSTATUS);
        if (!mem_ap_run(core->ap, batch, error))
            return false;
        for (unsigned i = 0; i < TRIAL_READS; i++) {
            if (decode(pcsr, batch, i).has_pc)
                return true;
        }
        /* What forbids sampling forbids halting too, so there is nothing better to turn to. */
        if (!check_permission(pcsr, batch_word(batch, authentication)))
            return true;
        clock_sleep(MILLISECOND);
    }
    pcsr->source.doubtful = true;
    return true;
}

Source *cortex_a_open_pcsr(Target *target, GError **error)
{
    CortexA *core = cortex_a(target);
    const Adapter *adapter = mem_ap_adapter(core->ap);
    SampleRegister reg = {0};
    if (!core->architecture->find_sample_register(core, &reg, error))
        return NULL;
    if (reg.format == SAMPLE_V7_BRANCH_TARGET)
        g_warning("[%s] a Cortex-A9's PC sample register sees branch targets only, so time goes "
                  "to the start of each stretch of code; '-method halt' sees every instruction",
                  target->name);

    unsigned words = reg.format == SAMPLE_V8 ? 2 : 1;
    Pcsr *pcsr = g_new(Pcsr, 1);
    *pcsr =
        (Pcsr){.source = {.operations = &operations,
                          .target = target,
                          .can_resume = true,
                          .samples_lag = adapter->driver->memory != NULL,
                          .sample_time = SWD_TRANSFER_CLOCKS * SECOND * words / adapter->clock_hz,
                          .frame = adapter->frame,
                          .largest_burst = adapter->largest_burst},
               .reg = reg,
               .words = words};
    cortex_a_begin_capture(core);
    if (settle(&pcsr->source, error) &&
        (!cortex_a_is_up(core) || cortex_a_is_halted(core) || try_out(pcsr, error)))
        return &pcsr->source;
    close_source(&pcsr->source, NULL);
    return NULL;
}
