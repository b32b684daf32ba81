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
#include "capture/source/halting.h"

/* Immediate halts in a row before the core is trusted. It doubles after each relapse. */
#define FIRST_HALTS_BEFORE_TRUST 3

/* Where the check in a quiet time takes a halt, only one sample in this many has it. */
#define SAMPLES_PER_CHECK_BY_HALT 4

/* Trust. */

bool halting_is_trusted(const Halting *halting)
{
    return halting->immediate_halts >= halting->halts_before_trust;
}

static bool may_batch_once_trusted(const Halting *halting)
{
    return halting->traits.may_batch && halting->source.request.halt_hooks->len == 0;
}

bool halting_may_batch(const Halting *halting)
{
    return may_batch_once_trusted(halting) && halting_is_trusted(halting);
}

void halting_note_obedience(Halting *halting, bool immediate)
{
    if (!immediate && halting_is_trusted(halting))
        halting->halts_before_trust = MIN(2 * halting->halts_before_trust, G_MAXINT);
    halting->immediate_halts = immediate ? MIN(halting->immediate_halts + 1, G_MAXINT) : 0;
}

Nanoseconds halting_batched_sample_time(const Halting *halting)
{
    return halting->traits.sample_time - halting->traits.stop_time + halting->source.cost.stop_time;
}

void halting_update_cost(Halting *halting)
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
        cost->wire_time = halting_batched_sample_time(halting) + halting->wakeups.quiet_time;
    }
}

void halting_warn_of_overrun(const Target *target)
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
        halting_warn_of_overrun(target);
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
    source->cost.host_decides = !halting_may_batch(halting);
    halting_update_cost(halting);
    return true;
}

Sample halting_make_sample(Halting *halting, Burst *burst, const HaltResult *result,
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
void halting_add_sample(Halting *halting, Burst *burst, Sample sample)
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
bool halting_begin_quiet_time(Halting *halting, Burst *burst)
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
void halting_end_quiet_time(const Halting *halting, Burst *burst, bool halted)
{
    if (halting->quiet_time)
        burst_add_delay(burst, halting->quiet_time / (halted ? 1 : 2));
}

void halting_decode_check(void *context, Burst *burst, const Step *step)
{
    Halting *halting = context;
    const uint32_t *word = burst_words(burst, step->first_word, 1);
    if (word)
        wakeups_note_check(&halting->wakeups, halting->quiet_time,
                           halting->batches->decode_poll(burst->target, *word).asleep);
}

/* The method. */

static bool submit(Source *source, Burst *burst, GError **error)
{
    Halting *halting = (Halting *)source;
    halting->quiet_time = halting->wakeups.quiet_time;
    return source->cost.host_decides ? burst_begin(burst, error)
                                     : halting_submit_batched(halting, burst, error);
}

static bool collect(Source *source, Burst *burst, GError **error)
{
    return (source->cost.host_decides ? halting_collect_decided
                                      : halting_collect_batched)((Halting *)source, burst, error);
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
