/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Samples any core by halting it, in one of two ways.
 *
 * Batched: one batch halts, reads and resumes many times over, and all is checked afterwards. The
 * core stands still only for a few accesses. This needs a core that obeys at once, and nothing that
 * a resume could run over, such as a watchpoint.
 *
 * Decided by the host: the host sees why the core has halted, reads what the annotators want, and
 * only then resumes it. Every capture starts that way, until the core has proved that it obeys.
 */
#include "capture/source.h"
#include "capture/source/wakeups.h"

/* Immediate halts in a row before the core is trusted. It doubles after each relapse. */
#define FIRST_HALTS_BEFORE_TRUST 3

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

/* Two of the three packets of a long sample start in its halt. The rest is a margin. */
#define SHARE_OF_WAITS_IN_HALT 0.8

/* Where the check in a quiet time takes a halt, only one sample in this many has it. */
#define SAMPLES_PER_CHECK_BY_HALT 4

typedef struct {
    Nanoseconds time, quiet_time;
} Submission;

typedef struct {
    Source source;
    const HaltOps *ops;
    const BatchOps *batches;
    HaltTraits traits;

    unsigned immediate_halts, halts_before_trust;
    bool may_stand; /* a halt of ours may not have been ended */
    bool told_of_refusal;
    Wakeups wakeups;
    Nanoseconds quiet_time; /* of the burst that is being encoded or decoded */
    unsigned quiet_times;

    Nanoseconds decided_stop, batched_stop; /* recent means; 0 until known */
    unsigned decided_count;
    GQueue in_flight; /* Submission */
    Nanoseconds last_collect;
} Halting;

/* Trust. */

static bool is_trusted(const Halting *halting)
{
    return halting->immediate_halts >= halting->halts_before_trust;
}

static bool may_batch_once_trusted(const Halting *halting)
{
    return halting->traits.may_batch && halting->source.request.halt_hooks->len == 0;
}

static bool may_batch(const Halting *halting)
{
    return may_batch_once_trusted(halting) && is_trusted(halting);
}

static void note_obedience(Halting *halting, bool immediate)
{
    if (!immediate && is_trusted(halting))
        halting->halts_before_trust = MIN(2 * halting->halts_before_trust, G_MAXINT);
    halting->immediate_halts = immediate ? MIN(halting->immediate_halts + 1, G_MAXINT) : 0;
}

static Nanoseconds batched_sample_time(const Halting *halting)
{
    return halting->traits.sample_time - halting->traits.stop_time + halting->source.cost.stop_time;
}

static void update_cost(Halting *halting)
{
    SampleCost *cost = &halting->source.cost;
    cost->extra_work = wakeups_extra_work(&halting->wakeups);
    if (cost->host_decides) {
        cost->stop_time = halting->decided_stop ?: MAX(2 * halting->source.round_trip, MICROSECOND);
        cost->wire_time = cost->stop_time + halting->wakeups.quiet_time;
        /* One at a time while the cost is a guess, or the next halt may earn the core its trust. */
        cost->max_samples = !halting->decided_stop || may_batch_once_trusted(halting);
    } else {
        cost->max_samples = 0;
        cost->stop_time = halting->batched_stop ?: halting->traits.stop_time;
        cost->wire_time = batched_sample_time(halting) + halting->wakeups.quiet_time;
    }
}

static void warn_of_overrun(const Target *target)
{
    g_warning("[%s] something else halted the core between two samples; it has run on a little, "
              "and is now halted again",
              target->name);
}

static bool recover(Halting *halting, GError **error)
{
    Target *target = halting->source.target;
    bool overran = false;
    /* The debugger has taken over whatever halt there was. */
    halting->may_stand &= target->owner != OWNER_DEBUGGER;
    if (!halting->ops->recover(target, halting->may_stand, &overran, error))
        return false;
    halting->may_stand = false;
    if (overran)
        warn_of_overrun(target);
    return true;
}

static bool prepare(Source *source, GError **error)
{
    Halting *halting = (Halting *)source;
    if (!recover(halting, error) ||
        !halting->ops->prepare(source->target, source_context_words(source), &halting->traits,
                               error))
        return false;
    halting->wakeups.symbols = source->request.symbols;
    source->cost.frame = halting->batches->traits(source->target).frame;
    source->cost.host_decides = !may_batch(halting);
    update_cost(halting);
    return true;
}

static Sample make_sample(Halting *halting, Burst *burst, const HaltResult *result,
                          Nanoseconds offset, Nanoseconds weight)
{
    unsigned words = source_context_words(&halting->source);
    unsigned reading = words ? burst_keep_reading(burst, result->memory, words) : 0;
    return (Sample){.time = offset,
                    .weight = weight,
                    .pc = result->pc,
                    .has_pc = true,
                    .asleep = result->asleep,
                    .before = reading,
                    .after = reading};
}

/* Without a weight it was a check. */
static void add_sample(Halting *halting, Burst *burst, Sample sample)
{
    if (sample.weight) {
        wakeups_note_sample(&halting->wakeups, &sample);
        burst_add_sample(burst, sample);
    } else {
        wakeups_note_check(&halting->wakeups, halting->quiet_time,
                           wakeups_pc_sleeps(&halting->wakeups, sample.pc));
    }
}

/* Quiet times. */

/* Adds the part up to the check. Returns true if the caller has to halt the core for that. */
static bool begin_quiet_time(Halting *halting, Burst *burst)
{
    if (!halting->quiet_time)
        return false;
    burst_add_delay(burst, halting->quiet_time / 2);
    if (!halting->batches->polls_sleep)
        return halting->quiet_times++ % SAMPLES_PER_CHECK_BY_HALT == 0;
    halting->batches->add_poll(burst->target, burst->batch);
    burst_add_step(burst, STEP_SLEEP_CHECK, 2 * halting->traits.access_time, 0, 0);
    return false;
}

/* A check that halts may wake the core again. */
static void end_quiet_time(const Halting *halting, Burst *burst, bool halted)
{
    if (halting->quiet_time)
        burst_add_delay(burst, halting->quiet_time / (halted ? 1 : 2));
}

static void decode_check(void *context, Burst *burst, const Step *step)
{
    Halting *halting = context;
    const uint32_t *word = burst_words(burst, step->first_word, 1);
    if (word)
        wakeups_note_check(&halting->wakeups, halting->quiet_time,
                           halting->batches->decode_poll(burst->target, *word).asleep);
}

/* Batched halts. */

static void add_batched_halt(Halting *halting, Burst *burst, Nanoseconds weight)
{
    halting->ops->add_sample(burst->target, burst->batch, halting->source.request.context_words);
    burst_add_step(burst, STEP_SAMPLES, batched_sample_time(halting), 1, weight);
}

static bool submit_batched(Halting *halting, Burst *burst, GError **error)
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
        bool checks = begin_quiet_time(halting, burst);
        if (checks)
            add_batched_halt(halting, burst, 0);
        end_quiet_time(halting, burst, checks);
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
        decode_check(context, burst, step);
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
        add_sample(halting, burst, make_sample(halting, burst, &result, middle, step->weight));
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
    update_cost(halting);
    return stopped;
}

static bool collect_batched(Halting *halting, Burst *burst, GError **error)
{
    Outcome *outcome = &burst->outcome;
    g_autofree Submission *submission = g_queue_pop_head(&halting->in_flight);
    halting->quiet_time = submission->quiet_time;
    bool complete = halting->batches->collect(burst->target, burst->batch, error);
    burst_decode(burst, decode_batched, halting);
    outcome->stopped = time_batched_stops(halting, burst, submission->time);
    /* What is slow to halt depends on the code, so losing those samples would skew the result. */
    if (complete && outcome->lost > 0 && !outcome->status.needs_prepare)
        note_obedience(halting, false);
    /* A late halt may have come after its resume. */
    bool irregular = !complete || outcome->lost > 0;
    halting->may_stand |= irregular && burst->count > 0;
    outcome->status.needs_prepare |=
        irregular || (outcome->core_stopped && outcome->status.running);
    return complete;
}

/* Halts that the host decides. */

static void note_stop(Halting *halting, Burst *burst, Nanoseconds stopped)
{
    burst->outcome.stopped += stopped;
    burst->length += stopped;
    if (halting->decided_stop)
        stopped = MIN(stopped, LONGEST_USUAL_STOP * halting->decided_stop);
    burst_note_running(burst, burst->length);
    halting->decided_count = MIN(halting->decided_count + 1, RECENT_STOPS);
    halting->decided_stop += (stopped - halting->decided_stop) / halting->decided_count;
    update_cost(halting);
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
                       is_trusted(halting) ? &request->prefetch : NULL, request->context_words,
                       result, &failure);
    *halted_at = MIN(planned, clock_now() - source->round_trip);
    burst_decode(burst, decode_check, halting);
    if (error_is(failure, ERROR_TIMEOUT) && !halting->told_of_refusal) {
        g_warning("[%s] %s; such samples count as lost", source->target->name, failure->message);
        halting->told_of_refusal = true;
    }
    if (!failure)
        return true;
    if (error_is(failure, ERROR_TIMEOUT))
        note_obedience(halting, false);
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
            warn_of_overrun(source->target);
        return true;
    }
    burst->outcome.halts++;
    Sample sample = make_sample(halting, burst, &result, burst->length, weight);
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
        add_sample(halting, burst, sample);
    else
        g_free(sample.stack);
    burst->outcome.lost += !annotated || !result.has_pc;
    if (resumed)
        note_obedience(halting, result.immediate);
    halting->may_stand = !resumed || defers;
    return resumed;
}

static bool collect_decided(Halting *halting, Burst *burst, GError **error)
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
        bool checks = begin_quiet_time(halting, burst);
        if (checks && !take_sample(halting, burst, batch_start, 0, error))
            return false;
        if (burst->outcome.core_stopped)
            return true;
        batch_start = checks ? burst->length : batch_start;
        end_quiet_time(halting, burst, checks);
        owed = halting->may_stand ? 0 : source->round_trip;
    }
    burst_add_end(burst, source->request.value_words);
    halting->batches->submit(source->target, burst->batch);
    bool complete = halting->batches->collect(source->target, burst->batch, error);
    burst_decode(burst, decode_check, halting);
    halting->may_stand &= !complete;
    burst->outcome.status.needs_prepare |= may_batch(halting);
    return complete;
}

/* The method. */

static bool submit(Source *source, Burst *burst, GError **error)
{
    Halting *halting = (Halting *)source;
    halting->quiet_time = halting->wakeups.quiet_time;
    return source->cost.host_decides ? burst_begin(burst, error)
                                     : submit_batched(halting, burst, error);
}

static bool collect(Source *source, Burst *burst, GError **error)
{
    return (source->cost.host_decides ? collect_decided : collect_batched)((Halting *)source, burst,
                                                                           error);
}

static bool open_source(Source *source, G_GNUC_UNUSED const CaptureOptions *options, GError **error)
{
    Halting *halting = (Halting *)source;
    halting->ops = source->target->type->halting;
    halting->batches = source->target->type->batches;
    halting->halts_before_trust = FIRST_HALTS_BEFORE_TRUST;
    if (!target_can(source->target, halting->ops, "be sampled that way", error))
        return false;
    source->sees_sleep = halting->wakeups.core_tells = halting->batches->polls_sleep;
    return halting->ops->open(source->target, error);
}

static bool restore(void *halting, GError **error)
{
    return recover(halting, error);
}

static bool close_source(Source *source, GError **error)
{
    bool running = target_retry(restore, source, error);
    return ((Halting *)source)->ops->close(source->target, running ? error : NULL) && running;
}

const Method halting_method = {
    .name = "halt",
    .description = "by halting it, which disturbs its timing and wakes it from sleep",
    .halts = true,
    .size = sizeof(Halting),
    .open = open_source,
    .prepare = prepare,
    .submit = submit,
    .collect = collect,
    .close = close_source,
};
