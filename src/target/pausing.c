/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples by pausing the core and reading its PC, on any kind of core. */
#include "target/type.h"

#define TIMING_TRIES 4

typedef struct {
    Source source;
    const Register *pc;
    Nanoseconds round_trip;
    bool paused; /* or possibly so */
} Pausing;

static bool unpause(Pausing *pausing, GError **error)
{
    Target *target = pausing->source.target;
    pausing->paused = pausing->paused && !target->held && !target->type->unpause(target, error);
    return !pausing->paused;
}

static bool settle(Source *source, GError **error)
{
    return unpause((Pausing *)source, error);
}

static void submit(G_GNUC_UNUSED Source *source, G_GNUC_UNUSED Burst *burst)
{
}

static bool take_sample(Pausing *pausing, Burst *burst, GError **error)
{
    Target *target = pausing->source.target;
    Nanoseconds delay = burst_cluster(burst, 0)->pause, start = clock_now() + delay;
    bool ours = false;
    pausing->paused = true;
    if (!target->type->pause(target, delay, &ours, error))
        return false;
    if (!ours) {
        burst_cut_short(burst, 0);
        return unpause(pausing, error);
    }
    burst->halts = 1;
    Sample sample = {.has_pc = true};
    Inspector *inspector = pausing->source.inspector;
    if (!target->type->read_register(target, pausing->pc, &sample.pc, error) ||
        (inspector && !inspector->inspect(inspector, NULL, &sample, error)))
        return false;
    burst_add_sample(burst, sample);
    if (!unpause(pausing, error))
        return false;

    /* The core ran while the halt was on its way, and runs before the last answer is back. */
    Nanoseconds taken = MAX(clock_now() - start, 2);
    pausing->source.stop_time = burst->stopped = MAX(taken - pausing->round_trip, taken / 2);
    return true;
}

static bool collect(Source *source, Burst *burst, GError **error)
{
    Target *target = source->target;
    if (burst->count) {
        bool taken = take_sample((Pausing *)source, burst, error);
        burst->lost = !taken && burst->samples->len == 0;
        return taken;
    }
    if (!target->type->refresh(target, error))
        return false;
    if (target->state != TARGET_RUNNING)
        burst_cut_short(burst, 0);
    return true;
}

static bool close_source(Source *source, GError **error)
{
    g_autofree Pausing *pausing = (Pausing *)source;
    Target *target = source->target;
    bool running = unpause(pausing, error);
    return (!target->type->end_pauses ||
            target->type->end_pauses(target, running ? error : NULL)) &&
           running;
}

static const SourceOperations operations = {settle, submit, collect, close_source};

Source *pausing_source_open(Target *target, GError **error)
{
    Nanoseconds round_trip = INT64_MAX;
    for (unsigned i = 0; i < TIMING_TRIES; i++) {
        Nanoseconds start = clock_now();
        if (!target->type->refresh(target, error))
            return NULL;
        round_trip = MIN(round_trip, MAX(clock_now() - start, MICROSECOND));
    }
    Pausing *pausing = g_new(Pausing, 1);
    *pausing = (Pausing){.source = {.operations = &operations,
                                    .target = target,
                                    .one_by_one = true,
                                    .sample_time = round_trip,
                                    .stop_time = round_trip},
                         .pc = target_find_register(target, "pc"),
                         .round_trip = round_trip};
    return &pausing->source;
}
