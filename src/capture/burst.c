/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/burst.h"

/* A read from a new address: the address, the read, and fetching its result. */
#define ACCESSES_PER_READ 3

static void clear_sample(void *sample)
{
    g_free(((Sample *)sample)->stack);
}

Burst *burst_new(Target *target, Plan plan)
{
    Burst *burst = g_new(Burst, 1);
    *burst = (Burst){.target = target,
                     .plan = plan,
                     .steps = g_array_new(false, false, sizeof(Step)),
                     .outcome = {.readings = g_array_new(false, false, sizeof(uint32_t)),
                                 .sleep_checks = g_array_new(false, false, sizeof(SleepCheck)),
                                 .values = g_array_new(false, false, sizeof(uint32_t))}};
    for (unsigned i = 0; i < plan.clusters->len; i++)
        burst->count += burst_cluster(burst, i)->count;
    burst->outcome.samples = g_array_sized_new(false, false, sizeof(Sample), burst->count);
    g_array_set_clear_func(burst->outcome.samples, clear_sample);
    return burst;
}

void burst_free(Burst *burst)
{
    g_array_unref(burst->outcome.values);
    g_array_unref(burst->outcome.sleep_checks);
    g_array_unref(burst->outcome.readings);
    g_array_unref(burst->outcome.samples);
    g_clear_pointer(&burst->batch, batch_free);
    g_array_unref(burst->steps);
    g_array_unref(burst->plan.clusters);
    g_free(burst);
}

static const BatchOps *ops_of(const Burst *burst)
{
    return burst->target->type->batches;
}

/* Encoding. */

void burst_begin_batch(Burst *burst)
{
    g_clear_pointer(&burst->batch, batch_free);
    g_array_set_size(burst->steps, 0);
    burst->batch = batch_new();
    burst->stepped = 0;
    if (ops_of(burst)->begin)
        ops_of(burst)->begin(burst->target, burst->batch);
}

bool burst_begin(Burst *burst, GError **error)
{
    burst_begin_batch(burst);
    if (!burst->plan.resumes)
        return true;
    if (!ops_of(burst)->add_resume(burst->target, burst->batch, error))
        return false;
    burst->resume_time =
        (Nanoseconds)(burst->batch->accesses->len + 1) * ops_of(burst)->access_time(burst->target);
    return true;
}

void burst_add_step(Burst *burst, StepKind kind, Nanoseconds duration, unsigned count,
                    Nanoseconds weight)
{
    Step step = {kind,          burst->stepped, burst->batch->reads - burst->stepped,
                 burst->length, duration,       count,
                 weight};
    g_array_append_val(burst->steps, step);
    burst->stepped = burst->batch->reads;
    burst->length += duration;
}

static void add_reads_as_step(Burst *burst, StepKind kind)
{
    Nanoseconds reads = (Nanoseconds)(burst->batch->reads - burst->stepped);
    Nanoseconds each = (ops_of(burst)->has_direct_reads ? 1 : ACCESSES_PER_READ) *
                       ops_of(burst)->access_time(burst->target);
    burst_add_step(burst, kind, reads * each, 0, 0);
}

void burst_add_delay(Burst *burst, Nanoseconds delay)
{
    Nanoseconds end = burst->length + delay, interval = burst->plan.poll_interval;
    /* The polls take their time out of the delay, so the next sample stays where it was planned. */
    while (interval && end - burst->length > 3 * interval / 2) {
        batch_delay(burst->batch, interval);
        burst->length += interval;
        ops_of(burst)->add_poll(burst->target, burst->batch);
        add_reads_as_step(burst, STEP_POLL);
    }
    batch_delay(burst->batch, MAX(end - burst->length, 0));
    burst->length = MAX(end, burst->length);
}

void burst_add_end(Burst *burst, const GArray *addresses)
{
    batch_read_each(burst->batch, addresses);
    if (addresses)
        add_reads_as_step(burst, STEP_VALUES);
    ops_of(burst)->add_status(burst->target, burst->batch);
    add_reads_as_step(burst, STEP_STATUS);
}

/* Decoding. */

const uint32_t *burst_words(const Burst *burst, size_t index, size_t count)
{
    const GArray *words = burst->batch->words;
    return index + count <= words->len ? &g_array_index(words, uint32_t, index) : NULL;
}

void burst_add_sample(Burst *burst, Sample sample)
{
    g_array_append_val(burst->outcome.samples, sample);
}

unsigned burst_keep_reading(Burst *burst, const uint32_t *words, unsigned count)
{
    unsigned index = burst->outcome.readings->len;
    g_array_append_vals(burst->outcome.readings, words, count);
    return index;
}

void burst_note_running(Burst *burst, Nanoseconds offset)
{
    if (!burst->outcome.core_stopped)
        burst->outcome.ran_until = offset;
}

void burst_note_doubt(Burst *burst, Nanoseconds offset)
{
    Outcome *outcome = &burst->outcome;
    if (!outcome->core_stopped && outcome->doubtful_from <= outcome->ran_until)
        outcome->doubtful_from = offset;
}

void burst_note_stopped(Burst *burst, Nanoseconds offset)
{
    Outcome *outcome = &burst->outcome;
    burst_note_doubt(burst, offset);
    outcome->core_stopped = true;
    unsigned count = outcome->samples->len;
    while (count > 0 && burst_sample(burst, count - 1)->time > outcome->ran_until)
        count--;
    g_array_set_size(outcome->samples, count);
}

static void note_status(Burst *burst, CoreStatus status, Nanoseconds offset)
{
    if (status.running && !status.locked_up)
        burst_note_running(burst, offset);
    else
        burst_note_stopped(burst, offset);
}

static void decode_own_step(Burst *burst, const Step *step, const uint32_t *words)
{
    Outcome *outcome = &burst->outcome;
    Nanoseconds middle = step->offset + step->duration / 2;
    if (step->kind == STEP_POLL) {
        note_status(burst, ops_of(burst)->decode_poll(burst->target, *words), middle);
    } else if (step->kind == STEP_VALUES) {
        g_array_append_vals(outcome->values, words, step->words);
    } else {
        bool needs_prepare = outcome->status.needs_prepare;
        outcome->status = ops_of(burst)->decode_status(burst->target, words, step->words);
        outcome->status.needs_prepare |= needs_prepare;
        note_status(burst, outcome->status, step->offset + step->duration / step->words / 2);
    }
}

void burst_decode(Burst *burst, StepDecoder decode, void *context)
{
    burst->outcome.resumed |= burst->batch->words->len > 0;
    for (unsigned i = 0; i < burst->steps->len; i++) {
        const Step *step = &g_array_index(burst->steps, Step, i);
        const uint32_t *words = burst_words(burst, step->first_word, step->words);
        if (step->kind == STEP_SAMPLES || step->kind == STEP_SLEEP_CHECK)
            decode(context, burst, step);
        else if (words)
            decode_own_step(burst, step, words);
    }
}

Nanoseconds burst_run_length(const Burst *burst, bool failed)
{
    const Outcome *outcome = &burst->outcome;
    if (outcome->core_stopped)
        return (outcome->ran_until + MAX(outcome->doubtful_from, outcome->ran_until)) / 2;
    if (!failed)
        return burst->length;
    unsigned count = outcome->samples->len;
    return MAX(outcome->ran_until, count ? burst_sample(burst, count - 1)->time : 0);
}
