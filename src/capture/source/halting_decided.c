/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Halts that last until the host has seen why the core stands, and has read what it needs. */
#include "capture/source/halting.h"

/* How many stops the expected one follows. With few, the rate would depend on the last sample. */
#define RECENT_STOPS 16

/* A stop of more than this many times the mean is a stall of the host, and no guide to the next. */
#define LONGEST_USUAL_STOP 4

/* From the end of a delay to the halt: a status read, fetching its result, and the request. */
#define ACCESSES_TO_HALT 3

/* From the start of a batch to its resume: the kind of access, the address, and the request. */
#define ACCESSES_TO_RESUME 3

/* From a resume to the end of its batch: a status read, and fetching its result. */
#define ACCESSES_AFTER_RESUME 2

static void note_stop(Halting *halting, Burst *burst, Nanoseconds stopped)
{
    burst->outcome.stopped += stopped;
    burst->length += stopped;
    if (halting->decided_stop)
        stopped = MIN(stopped, LONGEST_USUAL_STOP * halting->decided_stop);
    burst_note_running(burst, burst->length);
    halting->decided_count = MIN(halting->decided_count + 1, RECENT_STOPS);
    halting->decided_stop += (stopped - halting->decided_stop) / halting->decided_count;
    halting_update_cost(halting);
}

/* Runs the burst's batch, with a halt at its end. *halted_at is by the host's clock. */
static bool halt(Halting *halting, Burst *burst, Nanoseconds batch_start, HaltResult *result,
                 Nanoseconds *halted_at, GError **error)
{
    Source *source = &halting->source;
    const SourceRequest *request = &source->request;
    Nanoseconds to_halt =
        (ACCESSES_TO_HALT + halting->traits.extra_accesses) * halting->traits.access_time;
    Nanoseconds planned = clock_now() + burst->length - batch_start + to_halt;
    g_autoptr(GError) failure = NULL;
    halting->may_stand = true;
    halting->ops->halt(source->target, burst->batch,
                       halting_is_trusted(halting) ? &request->prefetch : NULL,
                       request->context_words, result, &failure);
    *halted_at = MIN(planned, clock_now() - source->round_trip);
    burst_decode(burst, halting_decode_check, halting);
    if (error_is(failure, ERROR_TIMEOUT) && !halting->told_of_refusal) {
        g_warning("[%s] %s; such samples count as lost", source->target->name, failure->message);
        halting->told_of_refusal = true;
    }
    if (!failure)
        return true;
    if (error_is(failure, ERROR_TIMEOUT))
        halting_note_obedience(halting, false);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool run_hooks(Halting *halting, HaltResult *result, Sample *sample, GError **error)
{
    Target *target = halting->source.target;
    const GPtrArray *hooks = halting->source.request.halt_hooks;
    if (hooks->len == 0)
        return true;
    if (!result->has_pc && !target->type->read_register(target, target_find_register(target, "pc"),
                                                        &result->pc, error))
        return false;
    result->has_pc = true;
    sample->pc = result->pc;
    for (unsigned i = 0; i < hooks->len; i++) {
        HaltHook *hook = hooks->pdata[i];
        if (!hook->run(hook, result->has_prefetched ? result->prefetched : NULL, sample, error))
            return false;
    }
    return true;
}

/*
 * Takes the sample at the end of the burst's batch, and begins the next batch. The way of the halt
 * to the probe is as long as that of the resume, so the host's clock times the stop at both ends.
 */
static bool take_sample(Halting *halting, Burst *burst, Nanoseconds batch_start, Nanoseconds weight,
                        GError **error)
{
    Source *source = &halting->source;
    HaltResult result = {0};
    Nanoseconds halted_at;
    if (!halt(halting, burst, batch_start, &result, &halted_at, error))
        return false;
    if (result.outcome == HALT_FOREIGN) {
        burst_note_stopped(burst, burst->length);
        /* Finding out why may have taken round trips, which are no sign of a slow link. */
        burst->length += MAX(clock_now() - halted_at - source->round_trip, 0);
        halting->may_stand = false;
        if (result.overran)
            halting_warn_of_overrun(source->target);
        return true;
    }
    burst->outcome.halts++;
    Sample sample = halting_make_sample(halting, burst, &result, burst->length, weight);
    burst_begin_batch(burst);

    bool annotated = !weight || run_hooks(halting, &result, &sample, error);
    bool defers = result.has_pc && halting->ops->add_release;
    if (annotated && defers)
        halting->ops->add_release(source->target, burst->batch);
    bool resumed = annotated && (defers || halting->ops->resume(source->target, &result, error));
    /* After a resume of its own, the core runs while the answer is on its way. */
    Nanoseconds taken = MAX(clock_now() - halted_at, 2);
    Nanoseconds answer = source->round_trip + ACCESSES_AFTER_RESUME * halting->traits.access_time;
    note_stop(halting, burst,
              defers ? taken + ACCESSES_TO_RESUME * halting->traits.access_time
                     : MAX(taken - answer, taken / 2));
    burst->length += defers ? 0 : answer;

    sample.pc = result.pc;
    if (annotated && result.has_pc)
        halting_add_sample(halting, burst, sample);
    else
        g_free(sample.stack);
    burst->outcome.lost += !annotated || !result.has_pc;
    if (resumed)
        halting_note_obedience(halting, result.immediate);
    halting->may_stand = !resumed || defers;
    return resumed;
}

bool halting_collect_decided(Halting *halting, Burst *burst, GError **error)
{
    Source *source = &halting->source;
    Nanoseconds batch_start = 0, owed = 0;
    for (unsigned i = 0; i < burst->plan.clusters->len; i++) {
        const Cluster *cluster = burst_cluster(burst, i);
        /* The time that the core has run since the last resume is part of the delay. */
        burst_add_delay(burst, MAX(cluster->delay - owed, MIN(cluster->delay, owed) / 4));
        if (cluster->count == 0)
            continue;
        unsigned halts = burst->outcome.halts;
        if (!take_sample(halting, burst, batch_start, cluster->weight, error)) {
            burst->outcome.lost += burst->outcome.halts == halts;
            return false;
        }
        if (burst->outcome.core_stopped)
            return true;
        batch_start = burst->length;
        bool checks = halting_begin_quiet_time(halting, burst);
        if (checks && !take_sample(halting, burst, batch_start, 0, error))
            return false;
        if (burst->outcome.core_stopped)
            return true;
        batch_start = checks ? burst->length : batch_start;
        halting_end_quiet_time(halting, burst, checks);
        owed = halting->may_stand ? 0 : source->round_trip;
    }
    burst_add_end(burst, source->request.value_words);
    halting->batches->submit(source->target, burst->batch);
    bool complete = halting->batches->collect(source->target, burst->batch, error);
    burst_decode(burst, halting_decode_check, halting);
    halting->may_stand &= !complete;
    burst->outcome.status.needs_prepare |= halting_may_batch(halting);
    return complete;
}
