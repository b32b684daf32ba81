/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Plans the bursts. A round is one burst for each core of a team, with the same clusters. */
#include "capture/scheduler_private.h"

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

/* Between rare samples the core's status is still read this often, to tell how long it has run. */
#define HEARTBEAT (10 * MILLISECOND)

/* From one fetch of a stream to the next; the probe's buffer must last that long. */
#define FETCH_INTERVAL MILLISECOND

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
        round.pipelined &= !last || bursts_may_follow(last, core);
        last = core;
        if (scheduler_is_member(scheduler, team, core))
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

/* Queues the team's next round, if one is due. Otherwise returns when one will be. */
static Nanoseconds plan_round(Scheduler *scheduler, Team *team, Nanoseconds end)
{
    g_auto(Round) round = gather(scheduler, team);
    bool was_active = team->active;
    team->active = round.cores->len > 0;
    /* Behind another team it queues even without room, or that one could keep the link for ever. */
    const Flight *last = g_queue_peek_tail(&scheduler->in_flight);
    if (!team->active ||
        (last && last->team == team && !scheduler_has_room(scheduler, round.cores->pdata[0])))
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
        scheduler_note_stall(scheduler, late);
    GArray *clusters = samples
                           ? pacer_plan(&team->pacer, &round.cost,
                                        choose_window(scheduler, &round, start, MAX(end, start)))
                           : no_clusters();
    queue_round(scheduler, &round, clusters);
    scheduler->span = MIN(2 * scheduler->span, LONGEST_SPAN);
    return 0;
}

Nanoseconds scheduler_plan(Scheduler *scheduler, Nanoseconds end)
{
    Nanoseconds due = NEVER;
    for (size_t i = 0; i < scheduler->team_count && due > 0; i++) {
        Team *team = &scheduler->teams[scheduler->next_team++ % scheduler->team_count];
        Nanoseconds team_due = plan_round(scheduler, team, end);
        due = MIN(due, team_due);
    }
    return due;
}

void scheduler_plan_status_reads(Scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->team_count; i++) {
        g_auto(Round) round = gather(scheduler, &scheduler->teams[i]);
        if (round.cores->len > 0 && !round.resumes)
            queue_round(scheduler, &round, no_clusters());
    }
}
