/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/scheduler.h"

/* A long burst wastes least; a short one lets a command come between. */
#define FIRST_SPAN (2 * MILLISECOND)
#define LONGEST_SPAN (50 * MILLISECOND)

/* A core that may halt at any moment gets short bursts, so that it does not wait long. */
#define SHORTEST_WATCHFUL_SPAN MILLISECOND
#define LONGEST_WATCHFUL_SPAN (2 * MILLISECOND)
#define RUN_TIME_PER_WATCHFUL_SPAN 16
#define FEWEST_ACCESSES_PER_SPAN 128

/* The end of a burst hides a little of the code, so one burst covers a pass that is short enough.
 */
#define PASS_MARGIN 1.25
#define LONGEST_COVERED_PASS (16 * MILLISECOND)
#define SHORTEST_POLL_INTERVAL (250 * MICROSECOND)

/* A core's turn among others, if their bursts can be in flight together. It spends 5 % on its end.
 */
#define SAMPLES_PER_TURN 256
#define LONGEST_SHARED_TURN (5 * MILLISECOND)
/* Otherwise the link idles for two round trips at each turn. */
#define ROUND_TRIPS_PER_TURN 50
#define LONGEST_TURN (20 * MILLISECOND)

/* One burst is on the wire while the other is decoded and replaced. Short ones need more. */
#define FEWEST_IN_FLIGHT 2
#define MOST_IN_FLIGHT 8

/* Between rare samples the core's status is still read this often, to tell how long it has run. */
#define HEARTBEAT (10 * MILLISECOND)

/* From one fetch of a stream to the next; the probe's buffer must last that long. */
#define FETCH_INTERVAL MILLISECOND

/* A burst that starts this late, or takes this much longer than it may, has stalled. */
#define STALL (5 * MILLISECOND)
#define USUAL_VARIATION 1.25
#define LATE_BURSTS_OF_SLOW_LINK 3

/* At first the link may be far slower than its clock says. */
#define BURSTS_TO_LEARN_PACE 6
#define STALL_AT_UNKNOWN_PACE (200 * MILLISECOND)

/* How much slower than the fastest of the last bursts the next one is taken to be, at most. */
#define STRETCH_GROWTH 1.02

/* The cores that have one method, and are sampled at the same instants. */
typedef struct {
    const Method *method;
    const CaptureCore *only; /* NULL, or the one core that it is for */
    Pacer pacer;
    double fastest_stretch; /* of recent bursts against their plans; 0 until known */
    unsigned timed_bursts;  /* up to BURSTS_TO_LEARN_PACE */
    bool active;            /* it had a ready core when last seen */
    Nanoseconds last_round; /* when it was sent */
} Team;

typedef struct {
    CaptureCore *core;
    Team *team;
    Burst *burst;
    Nanoseconds charged; /* the stop time that the budget expects of it; negative for none */
    double stretch;      /* that its plan, and so its weights, allowed for */
    Nanoseconds submitted, expected_length;
} Flight;

struct Scheduler {
    GPtrArray *cores;
    Team *teams;
    unsigned team_count, next_team;
    GRand *random;

    GQueue planned, in_flight; /* Flight */
    Nanoseconds span;          /* of the next burst, if nothing calls for a shorter one */
    Nanoseconds link_free;     /* when the last burst that was collected left the wire */
    Nanoseconds wire_free;     /* the same if the host was late only in noticing that */
    unsigned late_bursts;      /* in a row */
    bool failed;               /* the link needs all bursts collected before the next */
};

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
static bool is_member(const Scheduler *scheduler, const Team *team, const CaptureCore *core)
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

static bool may_follow(const CaptureCore *first, const CaptureCore *second)
{
    return shares_pipeline(first->target, second->target) && !source_is_exclusive(first->source) &&
           !source_is_exclusive(second->source);
}

static void note_stall(Scheduler *scheduler, Nanoseconds duration)
{
    for (unsigned i = 0; i < scheduler->cores->len; i++)
        ((CaptureCore *)scheduler->cores->pdata[i])->stall += duration;
    for (size_t i = 0; i < scheduler->team_count; i++)
        pacer_skip(&scheduler->teams[i].pacer, duration);
}

/* Planning. */

/* The cores of a team that can be sampled now, and what they have in common. */
typedef struct {
    Team *team;
    GPtrArray *cores;
    SampleCost cost; /* of a sample of each */
    LinkTraits link;
    Nanoseconds round_trip, access_time, running_since, usual_run;
    bool resumes, expects_stop;
    bool shares_link, pipelined; /* with other cores; and their bursts can be in flight together */
} Round;

static void round_clear(Round *round)
{
    g_clear_pointer(&round->cores, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Round, round_clear)

static void join_round(Round *round, CaptureCore *core)
{
    const Source *source = core->source;
    SampleCost *cost = &round->cost;
    Nanoseconds wire_time = cost->wire_time + source->cost.wire_time;
    bool host_decides = cost->host_decides || source->cost.host_decides;
    if (source->cost.stop_time >= cost->stop_time)
        *cost = source->cost;
    cost->wire_time = wire_time;
    cost->host_decides = host_decides;
    round->link = core->target->type->batches->traits(core->target);
    round->round_trip = MAX(round->round_trip, source->round_trip);
    round->running_since = MAX(round->running_since, core->running_since);
    round->access_time = core->target->type->batches->access_time(core->target);
    if (core->state == CORE_RESUMING)
        round->usual_run = MAX(round->usual_run, core->usual_run);
    round->resumes |= core->state == CORE_RESUMING;
    round->expects_stop |= capture_core_expects_stop(core) && !source->method->streams;
    g_ptr_array_add(round->cores, core);
}

static Round gather(const Scheduler *scheduler, Team *team)
{
    Round round = {.team = team, .cores = g_ptr_array_new(), .pipelined = true};
    const CaptureCore *last = NULL;
    for (unsigned i = 0; i < scheduler->cores->len; i++) {
        CaptureCore *core = scheduler->cores->pdata[i];
        if (!capture_core_is_ready(core))
            continue;
        round.shares_link |= last != NULL;
        round.pipelined &= !last || may_follow(last, core);
        last = core;
        if (is_member(scheduler, team, core))
            join_round(&round, core);
    }
    round.pipelined &= !round.link.streams_reads;
    return round;
}

static Nanoseconds choose_span(Scheduler *scheduler, const Round *round, Nanoseconds now)
{
    Nanoseconds span = scheduler->span, cores = round->cores->len;
    if (round->shares_link && round->pipelined)
        span =
            MIN(span, MIN(SAMPLES_PER_TURN * round->cost.wire_time, cores * LONGEST_SHARED_TURN));
    else if (round->shares_link)
        span = MIN(span, cores * CLAMP(ROUND_TRIPS_PER_TURN * round->round_trip, FIRST_SPAN,
                                       LONGEST_TURN));
    if (round->shares_link)
        span = MAX(span, 4 * cores * round->link.frame);
    if (!round->expects_stop)
        return (Nanoseconds)((double)span * g_rand_double_range(scheduler->random, 0.75, 1));

    Nanoseconds shortest =
        MAX(MAX(SHORTEST_WATCHFUL_SPAN, FEWEST_ACCESSES_PER_SPAN * round->access_time),
            (round->link.streams_reads ? 8 : 3) * round->round_trip);
    span = MIN((now - round->running_since) / RUN_TIME_PER_WATCHFUL_SPAN, LONGEST_WATCHFUL_SPAN);
    span = (Nanoseconds)((double)MAX(span, shortest) *
                         g_rand_double_range(scheduler->random, 0.5, 1.5));
    if (round->usual_run > MAX(LONGEST_COVERED_PASS, 4 * shortest))
        return span;
    return MAX(span, (Nanoseconds)(PASS_MARGIN * (double)round->usual_run));
}

static Window choose_window(Scheduler *scheduler, const Round *round, Nanoseconds start,
                            Nanoseconds end)
{
    Window window = {.start = start,
                     .span = MIN(choose_span(scheduler, round, start), end - start),
                     .fill = round->expects_stop};
    if (round->shares_link)
        window.shared_slot =
            MAX(MILLISECOND, round->pipelined ? 0 : 4 * round->round_trip * round->cores->len);
    return window;
}

static Nanoseconds poll_interval(const Round *round)
{
    if (!round->expects_stop)
        return 0;
    Nanoseconds by_link =
        round->link.streams_reads || round->link.unbatched ? 4 * round->round_trip : 0;
    return MAX(MAX(SHORTEST_POLL_INTERVAL, 2 * round->link.frame), by_link);
}

/* Takes the clusters. The other cores repeat them without the delays. */
static void queue_round(Scheduler *scheduler, const Round *round, GArray *clusters)
{
    for (unsigned i = 0; i < round->cores->len; i++) {
        CaptureCore *core = round->cores->pdata[i];
        Plan plan = {i ? g_array_copy(clusters) : clusters, core->state == CORE_RESUMING,
                     poll_interval(round)};
        for (unsigned j = 0; i > 0 && j < plan.clusters->len; j++)
            g_array_index(plan.clusters, Cluster, j).delay = 0;
        Flight *flight = g_new(Flight, 1);
        *flight = (Flight){core, round->team, burst_new(core->target, plan), .charged = -1,
                           .stretch = pacer_stretch(&round->team->pacer)};
        if (core->source->cost.stop_time == round->cost.stop_time && i == 0)
            flight->charged = flight->burst->count * round->cost.stop_time;
        g_queue_push_tail(&scheduler->planned, flight);
    }
    round->team->last_round = clock_now();
}

static GArray *no_clusters(void)
{
    return g_array_new(false, false, sizeof(Cluster));
}

/* When the link will have finished all that is in flight. */
static Nanoseconds expected_link_free(const Scheduler *scheduler, Nanoseconds round_trip)
{
    Nanoseconds free = scheduler->link_free;
    for (const GList *item = scheduler->in_flight.head; item; item = item->next) {
        const Flight *flight = item->data;
        free = MAX(free, flight->submitted + round_trip / 2) + flight->expected_length;
    }
    return MAX(free, clock_now() + round_trip / 2);
}

static bool has_room(const Scheduler *scheduler, const CaptureCore *core)
{
    const GQueue *in_flight = &scheduler->in_flight;
    if (in_flight->length == 0)
        return true;
    /* A driver needs the link to itself while it prepares a resume. */
    if (core->state == CORE_RESUMING ||
        !may_follow(((const Flight *)in_flight->tail->data)->core, core))
        return false;
    Nanoseconds behind_first = 0;
    for (const GList *item = in_flight->head->next; item; item = item->next)
        behind_first += ((const Flight *)item->data)->expected_length;
    return in_flight->length < FEWEST_IN_FLIGHT ||
           (in_flight->length < MOST_IN_FLIGHT && behind_first < 2 * core->source->round_trip);
}

/* Queues the team's next round, if one is due. Otherwise returns when one will be. */
static Nanoseconds plan_round(Scheduler *scheduler, Team *team, Nanoseconds end)
{
    g_auto(Round) round = gather(scheduler, team);
    bool was_active = team->active;
    team->active = round.cores->len > 0;
    /* Behind another team it queues even without room, or that one could keep the link for ever. */
    const Flight *last = g_queue_peek_tail(&scheduler->in_flight);
    if (!team->active ||
        (last && last->team == team && !has_room(scheduler, round.cores->pdata[0])))
        return NEVER;
    Nanoseconds start = expected_link_free(scheduler, round.round_trip);
    if (!was_active) {
        pacer_restart(&team->pacer, start);
        team->last_round = clock_now();
        scheduler->span = FIRST_SPAN;
    }
    if (start >= end && !round.resumes)
        return end;

    bool streams = team->method->streams, idle = scheduler->in_flight.length == 0;
    Nanoseconds heartbeat = team->last_round + (streams ? FETCH_INTERVAL : HEARTBEAT);
    Nanoseconds due = streams ? NEVER : pacer_due(&team->pacer, &round.cost) - round.round_trip / 2;
    bool samples =
        !streams && (round.resumes || round.expects_stop || due <= start - round.round_trip / 2);
    if (!samples && !round.resumes && !(idle && heartbeat <= clock_now()))
        return MIN(due, heartbeat);

    Nanoseconds late = streams ? start - heartbeat : pacer_lateness(&team->pacer, start);
    /* Neither a busy link nor a budget that holds samples back is a stall. */
    late = MIN(late, start - MAX(scheduler->link_free, streams ? 0 : due));
    if (idle && (samples || streams) && late > STALL + round.round_trip)
        note_stall(scheduler, late);
    GArray *clusters = samples
                           ? pacer_plan(&team->pacer, &round.cost,
                                        choose_window(scheduler, &round, start, MAX(end, start)))
                           : no_clusters();
    queue_round(scheduler, &round, clusters);
    scheduler->span = MIN(2 * scheduler->span, LONGEST_SPAN);
    return 0;
}

static Nanoseconds plan(Scheduler *scheduler, Nanoseconds end)
{
    Nanoseconds due = NEVER;
    for (size_t i = 0; i < scheduler->team_count && due > 0; i++) {
        Team *team = &scheduler->teams[scheduler->next_team++ % scheduler->team_count];
        Nanoseconds team_due = plan_round(scheduler, team, end);
        due = MIN(due, team_due);
    }
    return due;
}

/* The pipeline. */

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
        note_stall(scheduler, (Nanoseconds)(measured - expected));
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
    if (next && has_room(scheduler, next->core))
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
                           is_member(scheduler, &scheduler->teams[j], core);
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
    Nanoseconds due = plan(scheduler, end);
    bool yields = false;
    do {
        yields = yields || *stop || link_is_wanted(scheduler, lock);
        if (!yields && scheduler->planned.length == 0)
            due = plan(scheduler, end);
    } while (advance(scheduler));
    if (link_lock_wanted(lock))
        scheduler->span = FIRST_SPAN;
    Nanoseconds service = service_due(scheduler);
    return MIN(yields && due == NEVER ? 0 : due, service);
}

void scheduler_catch_up(Scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->team_count; i++) {
        g_auto(Round) round = gather(scheduler, &scheduler->teams[i]);
        if (round.cores->len > 0 && !round.resumes)
            queue_round(scheduler, &round, no_clusters());
    }
    while (advance(scheduler))
        continue;
}
