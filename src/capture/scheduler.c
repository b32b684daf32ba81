/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/scheduler.h"

#include "capture/scheduler_private.h"

/* One burst is on the wire while the other is decoded and replaced. Short ones need more. */
#define FEWEST_IN_FLIGHT 2
#define MOST_IN_FLIGHT 8

/* How much longer than expected a burst may take, and how many late ones tell of a slower link. */
#define USUAL_VARIATION 1.25
#define LATE_BURSTS_OF_SLOW_LINK 3

/* At first the link may be far slower than its clock says. */
#define BURSTS_TO_LEARN_PACE 6
#define STALL_AT_UNKNOWN_PACE (200 * MILLISECOND)

/* How much slower than the fastest of the last bursts the next one is taken to be, at most. */
#define STRETCH_GROWTH 1.02

Scheduler *scheduler_new(GPtrArray *cores, const CaptureOptions *options)
{
    Scheduler *scheduler = g_new(Scheduler, 1);
    const Method *methods[] = {&pc_register_method, &halting_method, &stream_method};
    unsigned shared = G_N_ELEMENTS(methods), count = shared + (cores->len > 1 ? cores->len : 0);
    *scheduler = (Scheduler){.cores = cores,
                             .teams = g_new0(Team, count),
                             .team_count = count,
                             .random = g_rand_new_with_seed(g_random_int()),
                             .span = FIRST_SPAN};
    for (unsigned i = 0; i < count; i++) {
        Team *team = &scheduler->teams[i];
        team->method = i < shared ? methods[i] : &halting_method;
        team->only = i < shared ? NULL : cores->pdata[i - shared];
        pacer_init(&team->pacer, options->rate, options->budget_percent, g_random_int());
    }
    return scheduler;
}

void scheduler_free(Scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->team_count; i++)
        pacer_clear(&scheduler->teams[i].pacer);
    g_free(scheduler->teams);
    g_rand_free(scheduler->random);
    g_free(scheduler);
}

/*
 * A stop that the host decides is long enough for another core to run into a lock that the halted
 * one holds. A sample just after it would always find that, so such cores have instants of their
 * own.
 */
bool scheduler_is_member(const Scheduler *scheduler, const Team *team, const CaptureCore *core)
{
    bool alone = scheduler->cores->len > 1 && core->source->cost.host_decides;
    return core->source->method == team->method && team->only == (alone ? core : NULL);
}

static void flight_free(Flight *flight)
{
    burst_free(flight->burst);
    g_free(flight);
}

static bool shares_pipeline(const Target *first, const Target *second)
{
    return first->dap && second->dap ? dap_shares_pipeline(first->dap, second->dap)
                                     : first->dap == second->dap;
}

bool bursts_may_follow(const CaptureCore *first, const CaptureCore *second)
{
    return shares_pipeline(first->target, second->target) && !source_is_exclusive(first->source) &&
           !source_is_exclusive(second->source);
}

void scheduler_note_stall(Scheduler *scheduler, Nanoseconds duration)
{
    for (unsigned i = 0; i < scheduler->cores->len; i++)
        ((CaptureCore *)scheduler->cores->pdata[i])->stall += duration;
    for (size_t i = 0; i < scheduler->team_count; i++)
        pacer_skip(&scheduler->teams[i].pacer, duration);
}

bool scheduler_has_room(const Scheduler *scheduler, const CaptureCore *core)
{
    const GQueue *in_flight = &scheduler->in_flight;
    if (in_flight->length == 0)
        return true;
    /* A driver needs the link to itself while it prepares a resume. */
    if (core->state == CORE_RESUMING ||
        !bursts_may_follow(((const Flight *)in_flight->tail->data)->core, core))
        return false;
    Nanoseconds behind_first = 0;
    for (const GList *item = in_flight->head->next; item; item = item->next)
        behind_first += ((const Flight *)item->data)->expected_length;
    return in_flight->length < FEWEST_IN_FLIGHT ||
           (in_flight->length < MOST_IN_FLIGHT && behind_first < 2 * core->source->round_trip);
}

static void settle_budget(const Flight *flight)
{
    if (flight->charged >= 0)
        pacer_charge(&flight->team->pacer, flight->burst->outcome.stopped - flight->charged);
}

static void submit(Scheduler *scheduler, Flight *flight)
{
    if (scheduler->failed || !capture_core_is_ready(flight->core) ||
        !capture_core_submit(flight->core, flight->burst)) {
        settle_budget(flight);
        flight_free(flight);
        return;
    }
    flight->submitted = clock_now();
    flight->expected_length =
        (Nanoseconds)((double)flight->burst->length * pacer_stretch(&flight->team->pacer));
    g_queue_push_tail(&scheduler->in_flight, flight);
}

/*
 * A host that is late with a reply only ever adds time, and it must not add that to a pass whose
 * samples were already on their way. So the burst is taken to keep the link's best recent pace.
 */
static BurstTime time_by_pace(Scheduler *scheduler, const Flight *flight, Nanoseconds earliest,
                              Nanoseconds latest_end)
{
    Team *team = flight->team;
    Nanoseconds start = MAX(scheduler->wire_free, earliest);
    double planned = (double)MAX(flight->burst->length, 1);
    double scale = (double)MAX(latest_end - start, 1) / planned;
    if (team->fastest_stretch > 0)
        scale = MIN(scale, STRETCH_GROWTH * team->fastest_stretch);
    /* A host that was held up just after it sent the burst finds the reply too soon. */
    scale = MAX(scale, MIN(pacer_stretch(&team->pacer), 1) / USUAL_VARIATION);
    start = MIN(start, latest_end - (Nanoseconds)(scale * planned));
    team->fastest_stretch = MAX(scale, 1);
    scheduler->wire_free = start + (Nanoseconds)(scale * planned);
    return (BurstTime){start, scale};
}

/* Requests and replies each travel for half a round trip. */
static BurstTime time_burst(Scheduler *scheduler, const Flight *flight, bool failed)
{
    const Burst *burst = flight->burst;
    Pacer *pacer = &flight->team->pacer;
    Nanoseconds travel = flight->core->source->round_trip / 2;
    /* The halting method makes its own estimate of the time for which the core stands. */
    Nanoseconds arrival =
        flight->submitted + travel + (flight->team->method->halts ? 0 : burst->resume_time);
    Nanoseconds start = MAX(scheduler->link_free, arrival);
    Nanoseconds end = scheduler->link_free = MAX(clock_now() - travel, start);
    double planned = (double)MAX(burst->length, 1), measured = (double)(end - start);
    double expected = planned * MAX(pacer_stretch(pacer), 1);
    bool host_decides = flight->core->source->cost.host_decides;
    double longest = (host_decides ? 2 : USUAL_VARIATION) * expected + STALL + 4 * (double)travel;
    if (flight->team->timed_bursts < BURSTS_TO_LEARN_PACE)
        longest += STALL_AT_UNKNOWN_PACE;
    flight->team->timed_bursts +=
        burst->count > 0 && flight->team->timed_bursts < BURSTS_TO_LEARN_PACE;
    if (failed)
        return (BurstTime){start, MIN(measured, expected) / planned};
    /* One late burst is the host's fault. Several in a row tell of a slower link. */
    scheduler->late_bursts = measured > longest ? scheduler->late_bursts + 1 : 0;
    bool tells_pace =
        scheduler->late_bursts == 0 || scheduler->late_bursts >= LATE_BURSTS_OF_SLOW_LINK;
    if (burst->count > 0 && tells_pace && !(host_decides && burst->outcome.core_stopped))
        pacer_note_length(pacer, burst->length, (Nanoseconds)MIN(measured, 2 * longest));
    if (measured > longest && !burst->outcome.core_stopped)
        scheduler_note_stall(scheduler, (Nanoseconds)(measured - expected));
    if (burst->plan.poll_interval && !host_decides)
        return time_by_pace(scheduler, flight, arrival, end);
    scheduler->wire_free = end;
    if (measured <= longest)
        return (BurstTime){start, measured / planned};
    return (BurstTime){burst->outcome.core_stopped ? start : end - (Nanoseconds)expected,
                       expected / planned};
}

/* A link that has just got faster would give the next bursts the weights of its slow ones. */
static void trim_weights(const Flight *flight, BurstTime time)
{
    double factor = USUAL_VARIATION * MAX(time.scale, 1) / flight->stretch;
    for (unsigned i = 0; factor < 1 && i < flight->burst->outcome.samples->len; i++) {
        Sample *sample = burst_sample(flight->burst, i);
        sample->weight = (Nanoseconds)(factor * (double)sample->weight);
    }
}

static void collect(Scheduler *scheduler, Flight *flight)
{
    Source *source = flight->core->source;
    g_autoptr(GError) failure = NULL;
    scheduler->failed |= !source->method->collect(source, flight->burst, &failure);
    BurstTime time = time_burst(scheduler, flight, failure);
    if (!source->method->streams)
        trim_weights(flight, time);
    capture_core_book(flight->core, flight->burst, time, failure);
    settle_budget(flight);
    flight_free(flight);
}

/* Submits or collects one burst. Returns false if there was none. */
static bool advance(Scheduler *scheduler)
{
    const Flight *next = g_queue_peek_head(&scheduler->planned);
    if (next && scheduler_has_room(scheduler, next->core))
        submit(scheduler, g_queue_pop_head(&scheduler->planned));
    else if (scheduler->in_flight.length > 0)
        collect(scheduler, g_queue_pop_head(&scheduler->in_flight));
    else
        return false;
    return true;
}

static Nanoseconds service_due(const Scheduler *scheduler)
{
    Nanoseconds due = NEVER;
    for (unsigned i = 0; i < scheduler->cores->len; i++) {
        Nanoseconds core_due = capture_core_service_due(scheduler->cores->pdata[i]);
        due = MIN(due, core_due);
    }
    return due;
}

void scheduler_service(Scheduler *scheduler)
{
    scheduler->failed = false;
    g_autofree bool *sampling = g_new0(bool, scheduler->team_count);
    for (unsigned i = 0; i < scheduler->cores->len; i++) {
        CaptureCore *core = scheduler->cores->pdata[i];
        bool was_sampling = core->state == CORE_SAMPLING;
        if (capture_core_service_due(core) <= clock_now())
            capture_core_service(core);
        for (size_t j = 0; j < scheduler->team_count; j++)
            sampling[j] |= was_sampling && core->state == CORE_SAMPLING &&
                           scheduler_is_member(scheduler, &scheduler->teams[j], core);
    }
    for (size_t j = 0; j < scheduler->team_count; j++)
        scheduler->teams[j].active &= sampling[j];
}

static bool link_is_wanted(const Scheduler *scheduler, LinkLock *lock)
{
    return scheduler->failed || service_due(scheduler) <= clock_now() || link_lock_wanted(lock);
}

Nanoseconds scheduler_take_turn(Scheduler *scheduler, LinkLock *lock, Nanoseconds end,
                                const _Atomic bool *stop)
{
    scheduler_service(scheduler);
    /* One round goes even if the link is wanted, or a stream of commands would starve the capture.
     */
    Nanoseconds due = scheduler_plan(scheduler, end);
    bool yields = false;
    do {
        yields = yields || *stop || link_is_wanted(scheduler, lock);
        if (!yields && scheduler->planned.length == 0)
            due = scheduler_plan(scheduler, end);
    } while (advance(scheduler));
    if (link_lock_wanted(lock))
        scheduler->span = FIRST_SPAN;
    Nanoseconds service = service_due(scheduler);
    return MIN(yields && due == NEVER ? 0 : due, service);
}

void scheduler_catch_up(Scheduler *scheduler)
{
    scheduler_plan_status_reads(scheduler);
    while (advance(scheduler))
        continue;
}
