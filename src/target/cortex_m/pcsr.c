/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples from DWT_PCSR, which the core does not notice. */
#include "target/cortex_m/core.h"

#define PCSR_ABSENT 0u
#define PCSR_NO_ADDRESS 0xFFFFFFFFu

/* A core may have no address to give while it sleeps, so the trial waits for it to wake. */
#define TRIAL_ROUNDS 40
#define TRIAL_READS 64

enum {
    GLANCE_PC,
    GLANCE_STATUS,
    GLANCE_PC_AGAIN,
    WORDS_PER_GLANCE
};

static bool is_address(uint32_t word)
{
    return word != PCSR_ABSENT && word != PCSR_NO_ADDRESS;
}

static bool settle(Source *source, GError **error)
{
    return cortex_m_enable_trace(cortex_m(source->target), error);
}

static Nanoseconds transfer_time(const CortexM *core)
{
    return SWD_TRANSFER_CLOCKS * SECOND / mem_ap_adapter(core->ap)->clock_hz;
}

static void add_glance(Batch *batch)
{
    batch_read(batch, DWT_PCSR);
    batch_read(batch, DHCSR);
    batch_read(batch, DWT_PCSR);
}

/* Each has a reading of the watched words on both sides. */
static void add_samples(const Source *source, Batch *batch, unsigned count)
{
    if (!source->watched) {
        batch_repeat(batch, ACCESS_SAMPLE, DWT_PCSR, count);
        return;
    }
    source_read_watched(source, batch);
    for (unsigned i = 0; i < count; i++) {
        batch_repeat(batch, ACCESS_SAMPLE, DWT_PCSR, 1);
        source_read_watched(source, batch);
    }
}

static void submit(Source *source, Burst *burst)
{
    CortexM *core = cortex_m(source->target);
    /* A probe that reads memory by itself needs round trips to break off a stream of samples. */
    bool streams = mem_ap_adapter(core->ap)->driver->memory && !source->watched;
    unsigned interval = burst->glance_interval && !streams ? burst->glance_interval : UINT_MAX;
    /* In a region, glances at fixed places would hide the same code in every pass. */
    unsigned until_glance =
        burst->resumes_core && !streams ? 1 + g_random_int() % interval : interval;

    cortex_m_begin_burst(burst);
    for (unsigned i = 0; i < burst->clusters->len; i++) {
        const Cluster *cluster = burst_cluster(burst, i);
        if (cluster->pause)
            batch_pause(burst->batch, cluster->pause);
        for (unsigned left = cluster->count, part; left > 0; left -= part) {
            if (until_glance == 0) {
                add_glance(burst->batch);
                until_glance = interval;
            }
            part = MIN(left, until_glance);
            add_samples(source, burst->batch, part);
            until_glance -= part;
        }
    }
    if (burst->count)
        add_glance(burst->batch);
    cortex_m_add_trailer(core, burst);
    mem_ap_submit(core->ap, burst->batch);
    if (source->watched)
        source->sample_time =
            transfer_time(core) * TRANSFERS_PER_WATCHED_WORD * (source->watched->len + 1);
}

static void take_glance(CortexM *core, Burst *burst, size_t first)
{
    const uint32_t *words = &g_array_index(burst->batch->words, uint32_t, first);
    cortex_m_note_status(core, words[GLANCE_STATUS]);
    Glance glance = {.pc = words[GLANCE_PC] & ~1u,
                     .has_pc = is_address(words[GLANCE_PC]),
                     .stood_still = words[GLANCE_PC] == words[GLANCE_PC_AGAIN],
                     .asleep = words[GLANCE_STATUS] & S_SLEEP};
    if (!(words[GLANCE_STATUS] & S_HALT))
        g_array_append_val(burst->glances, glance);
}

static void take_samples(const Source *source, Burst *burst, size_t first, unsigned count)
{
    const Batch *batch = burst->batch;
    unsigned watched = source_watched_words(source);
    for (size_t i = first; i < first + count && i + watched < batch->words->len; i++) {
        uint32_t word = batch_word(batch, i);
        Sample sample = {.pc = word & ~1u, .has_pc = is_address(word)};
        if (watched) {
            sample.before = source_keep_reading(source, burst, batch, i - watched);
            sample.after = source_keep_reading(source, burst, batch, i + 1);
        }
        burst_add_sample(burst, sample);
    }
}

/* Goes through the batch, as far as it got. */
static void take_words(Source *source, Burst *burst)
{
    const Batch *batch = burst->batch;
    size_t word = 0;
    for (size_t i = 0; i < batch->accesses->len; i++) {
        const Access *access = batch_access(batch, i);
        if (access->kind == ACCESS_SAMPLE) {
            take_samples(source, burst, word, access->count);
        } else if (access->kind == ACCESS_READ && access->address == DWT_PCSR) {
            if (word + WORDS_PER_GLANCE <= batch->words->len)
                take_glance(cortex_m(source->target), burst, word);
            i += WORDS_PER_GLANCE - 1;
            word += WORDS_PER_GLANCE - 1;
        }
        word += access_yields_words(access) ? access->count : 0;
    }
}

/* Keeps only the samples of a running core. */
static void heed_trailer(CortexM *core, Burst *burst)
{
    Trailer trailer = cortex_m_take_trailer(core, burst);
    unsigned count = burst->samples->len;
    if (!(trailer.demcr & DEMCR_TRCENA)) {
        /* Firmware turned the DWT off, and from some point on the words are junk. */
        burst->lost = burst->count;
        burst->unsettled = true;
        g_array_set_size(burst->glances, 0);
        count = 0;
    } else if (trailer.status & S_HALT) {
        while (count > 0 && !g_array_index(burst->samples, Sample, count - 1).has_pc)
            count--;
        burst_cut_short(burst, count);
    }
    g_array_set_size(burst->samples, count);
}

static bool collect(Source *source, Burst *burst, GError **error)
{
    CortexM *core = cortex_m(source->target);
    bool complete = mem_ap_collect(core->ap, burst->batch, error);
    take_words(source, burst);
    if (complete)
        heed_trailer(core, burst);
    else
        burst->lost = burst->count - burst->samples->len;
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
                       .samples_lag = adapter->driver->memory != NULL,
                       .can_watch = true,
                       .sample_time = transfer_time(core),
                       .frame = adapter->frame,
                       .largest_burst = adapter->largest_burst};
    if (try_out(source, error))
        return source;
    close_source(source, NULL);
    return NULL;
}
