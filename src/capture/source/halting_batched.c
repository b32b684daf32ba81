/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Many halts in one batch, all checked afterwards. */
#include "capture/source/halting.h"

/* Two of the three packets of a long sample start in its halt. The rest is a margin. */
#define SHARE_OF_WAITS_IN_HALT 0.8

typedef struct {
    Nanoseconds time, quiet_time;
} Submission;

static void add_batched_halt(Halting *halting, Burst *burst, Nanoseconds weight)
{
    halting->ops->add_sample(burst->target, burst->batch, halting->source.request.context_words);
    burst_add_step(burst, STEP_SAMPLES, halting_batched_sample_time(halting), 1, weight);
}

bool halting_submit_batched(Halting *halting, Burst *burst, GError **error)
{
    Source *source = &halting->source;
    if (!burst_begin(burst, error))
        return false;
    for (unsigned i = 0; i < burst->plan.clusters->len; i++) {
        const Cluster *cluster = burst_cluster(burst, i);
        burst_add_delay(burst, cluster->delay);
        if (cluster->count == 0)
            continue;
        add_batched_halt(halting, burst, cluster->weight);
        bool checks = halting_begin_quiet_time(halting, burst);
        if (checks)
            add_batched_halt(halting, burst, 0);
        halting_end_quiet_time(halting, burst, checks);
    }
    batch_delay(burst->batch, 0); /* so that the end does not push a halt into two packets */
    burst_add_end(burst, source->request.value_words);
    Submission submission = {clock_now(), halting->quiet_time};
    g_queue_push_tail(&halting->in_flight, g_memdup2(&submission, sizeof submission));
    halting->batches->submit(source->target, burst->batch);
    return true;
}

/* A breakpoint instruction can halt the core just ahead of the request. That was no sample. */
static void drop_sample_at(Burst *burst, uint64_t pc)
{
    GArray *samples = burst->outcome.samples;
    if (samples->len > 0 && burst_sample(burst, samples->len - 1)->pc == pc)
        g_array_set_size(samples, samples->len - 1);
}

static void decode_batched(void *context, Burst *burst, const Step *step)
{
    Halting *halting = context;
    if (step->kind == STEP_SLEEP_CHECK) {
        halting_decode_check(context, burst, step);
        return;
    }
    const uint32_t *words = burst_words(burst, step->first_word, step->words);
    if (!words) {
        burst->outcome.lost += !burst->outcome.core_stopped;
        return;
    }
    HaltResult result = halting->ops->decode_sample(burst->target, words);
    if (burst->outcome.core_stopped)
        return;
    if (result.outcome == HALT_FOREIGN) {
        burst_note_stopped(burst, step->offset);
        if (result.has_pc)
            drop_sample_at(burst, result.pc);
        return;
    }
    Nanoseconds middle = step->offset + step->duration / 2;
    burst_note_running(burst, step->offset + step->duration);
    burst->outcome.halts += result.outcome != HALT_IGNORED;
    if (result.outcome != HALT_SAMPLED)
        burst->outcome.lost++;
    else
        halting_add_sample(halting, burst,
                           halting_make_sample(halting, burst, &result, middle, step->weight));
}

/*
 * A sample may span several of the probe's packets. In a dense burst the probe then waits for them
 * in mid-halt, and in a sparse one they arrive during the delays. So each burst is timed.
 */
static Nanoseconds time_batched_stops(Halting *halting, const Burst *burst, Nanoseconds submitted)
{
    const HaltTraits *traits = &halting->traits;
    Nanoseconds start = MAX(submitted + halting->source.round_trip, halting->last_collect);
    halting->last_collect = clock_now();
    if (burst->outcome.halts == 0)
        return 0;
    Nanoseconds excess = (halting->last_collect - start - burst->length) / burst->count;
    Nanoseconds planned = halting->source.cost.stop_time;
    Nanoseconds each = CLAMP(planned + (Nanoseconds)(SHARE_OF_WAITS_IN_HALT * (double)excess),
                             traits->stop_time, MAX(traits->longest_stop, traits->stop_time));
    Nanoseconds stopped = each * burst->outcome.halts + burst->batch->wait_time;
    halting->batched_stop = (planned + stopped / burst->outcome.halts) / 2;
    halting_update_cost(halting);
    return stopped;
}

bool halting_collect_batched(Halting *halting, Burst *burst, GError **error)
{
    Outcome *outcome = &burst->outcome;
    g_autofree Submission *submission = g_queue_pop_head(&halting->in_flight);
    halting->quiet_time = submission->quiet_time;
    bool complete = halting->batches->collect(burst->target, burst->batch, error);
    burst_decode(burst, decode_batched, halting);
    outcome->stopped = time_batched_stops(halting, burst, submission->time);
    /* What is slow to halt depends on the code, so losing those samples would skew the result. */
    if (complete && outcome->lost > 0 && !outcome->status.needs_prepare)
        halting_note_obedience(halting, false);
    /* A late halt may have come after its resume. */
    bool irregular = !complete || outcome->lost > 0;
    halting->may_stand |= irregular && burst->count > 0;
    outcome->status.needs_prepare |=
        irregular || (outcome->core_stopped && outcome->status.running);
    return complete;
}
