/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sampler/lane.h"

#include "sampler/pacer.h"
#include "sampler/witness.h"
#include "target/type.h"

/* One is on the wire while the other is counted and replaced. */
#define BURSTS_IN_FLIGHT 2

/* Between rare samples the core is still looked at this often, to tell how long it has run. */
#define HEARTBEAT (10 * MILLISECOND)

/* How soon a failed link, or a core that does not run, is tried again. */
#define FIRST_RETRY MILLISECOND
#define SLOWEST_RETRY (100 * MILLISECOND)

/* Glances take under 1 % of the link, but for a few bursts while there is something to learn. */
#define WORDS_PER_GLANCE 1024
#define GLANCES_A_SECOND 100
#define CURIOSITY 16

#define TOLERABLE_UNSAMPLED_SHARE 0.05

/* The books of how much of the passes through a region goes unsampled. */
typedef struct {
    Nanoseconds start; /* of the one under way, or 0 */
    Nanoseconds sampled_so_far;
    Nanoseconds length, sampled; /* of those that are over */
} LatePasses;

/* From one fetch of a source's stream to the next; the probe's buffer must last that long. */
#define FETCH_INTERVAL MILLISECOND

struct Lane {
    Source *source;
    Target *target;
    Results *results;
    unsigned core;
    Pacer pacer;
    Region *region;
    Context *context;
    Burst *opening; /* to be sent next: it resumes the core */
    LatePasses late;

    bool ready;            /* the source has settled, and the core runs */
    unsigned changes;      /* the target's, at that time */
    Nanoseconds accounted; /* all before this is in the results, or left out for good */
    bool follows_on;       /* nothing has been left out since the last burst */

    Nanoseconds round_trip; /* the shortest seen */
    Nanoseconds next_try, retry_delay;
    GError *outage; /* why the source cannot settle */
    char *trouble;
};

Lane *lane_new(Source *source, Region *region, Context *context, const CaptureOptions *options,
               Results *results, unsigned core, Wakeup *on_resume)
{
    Lane *lane = g_new(Lane, 1);
    *lane = (Lane){.source = source,
                   .target = source->target,
                   .results = results,
                   .region = region,
                   .context = context,
                   .core = core,
                   .round_trip = INT64_MAX};
    pacer_init(&lane->pacer, source, options->rate, options->budget_percent);
    LINK_LOCKED(lane->target->lock);
    lane->target->on_resume = on_resume;
    lane->target->watched = lane->target->state == TARGET_RUNNING;
    return lane;
}

const char *lane_trouble(const Lane *lane)
{
    if (lane->region && !region_entered(lane->region))
        return "the core never reached the place that -from names";
    return lane->trouble ?: lane->source->trouble;
}

static void try_later(Lane *lane)
{
    lane->next_try = clock_now() + lane->retry_delay;
    lane->retry_delay = CLAMP(2 * lane->retry_delay, FIRST_RETRY, SLOWEST_RETRY);
}

static void note_trouble(Lane *lane, const GError *failure)
{
    g_debug("[%s] %s", lane->target->name, failure->message);
    g_free(lane->trouble);
    lane->trouble = g_strdup(failure->message);
}

static bool refresh(Lane *lane, GError **error)
{
    Nanoseconds start = clock_now();
    if (!target_refresh(lane->target, error))
        return false;
    lane->round_trip = MIN(lane->round_trip, clock_now() - start);
    return true;
}

static bool settle(Lane *lane)
{
    Target *target = lane->target;
    GError *failure = NULL;
    if (lane->source->operations->settle(lane->source, &failure) && refresh(lane, &failure)) {
        if (lane->outage)
            g_message("[%s] contact is back; the gap is left out of the profile", target->name);
        g_clear_error(&lane->outage);
        return true;
    }
    note_trouble(lane, failure);
    if (lane->outage) {
        g_error_free(failure);
    } else {
        g_warning("[%s] sampling is interrupted: %s", target->name, failure->message);
        lane->outage = failure;
    }
    return false;
}

static void end_late_pass(Lane *lane, Nanoseconds now)
{
    LatePasses *late = &lane->late;
    if (late->start) {
        late->length += now - late->start;
        late->sampled += MAX(late->sampled_so_far - lane->round_trip, 0);
    }
    late->start = late->sampled_so_far = 0;
}

/* Even samples that travel with the resume start a little after it. */
static void book_opening(Lane *lane, Nanoseconds sampled)
{
    const Source *source = lane->source;
    Nanoseconds missed = 2 * source->sample_time + (source->samples_lag ? lane->round_trip : 0);
    lane->late.length += missed + sampled;
    lane->late.sampled += sampled;
}

static void warn_of_short_passes(const Lane *lane)
{
    double length = (double)lane->late.length, unsampled = length - (double)lane->late.sampled;
    if (unsampled > TOLERABLE_UNSAMPLED_SHARE * length)
        g_warning(
            "[%s] the passes are short for this method and link: up to %.0f %% of their time, "
            "at the start and the end of each, is missing from the shares and the seconds",
            lane->target->name, 100 * unsampled / length);
}

/* Resumes a core that has halted at the region's border. Returns false after a failure. */
static bool cross_border(Lane *lane)
{
    Target *target = lane->target;
    Source *source = lane->source;
    Nanoseconds found = clock_now();
    g_autoptr(GError) failure = NULL;
    bool ours = false;
    if (region_note_halt(lane->region, &ours, &failure) && ours) {
        end_late_pass(lane, found);
        pacer_start_afresh(&lane->pacer, clock_now());
        /* A pass may be over within a round trip, so the samples have to travel with the resume. */
        if (region_inside(lane->region) && source->operations->settle(source, NULL) &&
            (lane->opening = pacer_plan_opening(&lane->pacer)))
            target_note_state(target, TARGET_RUNNING);
        else if (target_resume_quietly(target, &failure))
            source->operations->settle(source, &failure);
        if (region_inside(lane->region) && !lane->opening)
            lane->late.start = clock_now() - lane->round_trip;
        g_autoptr(Burst) halt = burst_new();
        halt->halts = 1;
        halt->stopped = clock_now() - found;
        results_add_burst(lane->results, lane->core, halt, halt->stopped, false);
        lane->retry_delay = 0;
    }
    if (failure)
        note_trouble(lane, failure);
    return !failure;
}

static bool get_ready(Lane *lane)
{
    Target *target = lane->target;
    bool changed = lane->changes != target->changes;
    if (lane->ready && !changed)
        return true;
    if (!changed && clock_now() < lane->next_try)
        return false;

    bool settled = !target->held && settle(lane) &&
                   (!lane->region || target->state != TARGET_HALTED || cross_border(lane));
    bool running = settled && target->state == TARGET_RUNNING;
    if (!running) /* a pass that something else has broken off tells nothing */
        lane->late.start = 0;
    lane->changes = target->changes;
    lane->ready = running && (!lane->region || region_inside(lane->region));
    /* In an outage it stays as it was: the core may be in a halt that is ours to end. */
    if (settled || target->held)
        target->watched = running;
    if (!lane->ready) {
        if (running) /* towards a breakpoint, where it would stand and wait */
            lane->retry_delay = MIN(lane->retry_delay, FIRST_RETRY);
        try_later(lane);
        return false;
    }
    lane->accounted = clock_now();
    lane->follows_on = false;
    pacer_skip_to(&lane->pacer, lane->accounted);
    pacer_restart(&lane->pacer);
    return true;
}

/* `link_free` is when the link could start on this burst. Returns when it was done. */
static Nanoseconds collect(Lane *lane, Burst *burst, Nanoseconds link_free, bool *stopped)
{
    g_autoptr(GError) failure = NULL;
    lane->source->operations->collect(lane->source, burst, &failure);
    Nanoseconds now = clock_now();
    Nanoseconds travel = burst->resumes_core ? lane->round_trip : 0;
    double duration = (double)MAX(now - lane->accounted - travel, 0) * burst->running_share;
    bool opens_without_halts = burst->resumes_core && lane->source->stop_time == 0;
    if (failure) {
        /* The rest of the time went on waiting for the link. */
        duration = MIN(duration, burst->samples->len * pacer_interval(&lane->pacer));
        note_trouble(lane, failure);
        burst->unsettled = true;
    } else if (opens_without_halts && burst->running_share < 1) {
        duration = pacer_time_pass(&lane->pacer, burst, now - link_free);
    }
    if (opens_without_halts)
        book_opening(lane, (Nanoseconds)duration);
    if (lane->region)
        region_trim(lane->region, burst);
    if (lane->context)
        context_complete(lane->context, burst, failure,
                         results_sleep_watch(lane->results, lane->core));
    /* Once the core has stopped, an empty burst behind the one that saw it holds no time. */
    if (!*stopped || burst->samples->len > 0)
        results_add_burst(lane->results, lane->core, burst, (Nanoseconds)duration,
                          lane->follows_on);
    lane->late.sampled_so_far += (Nanoseconds)duration;
    *stopped |= burst->running_share < 1;
    lane->accounted = now;
    lane->follows_on = true;
    pacer_note(&lane->pacer, burst, failure ? 0 : now - link_free);

    if (failure && lane->ready)
        try_later(lane);
    if (!failure && burst->samples->len > 0)
        lane->retry_delay = 0;
    lane->ready &= !burst->unsettled;
    return now;
}

static unsigned glance_interval(const Lane *lane)
{
    double samples = (double)WORDS_PER_GLANCE / (1 + source_watched_words(lane->source));
    if (lane->pacer.rate > 0)
        samples = MIN(samples, lane->pacer.rate / GLANCES_A_SECOND);
    if (sleep_watch_is_curious(results_sleep_watch(lane->results, lane->core)))
        samples /= CURIOSITY;
    return (unsigned)MAX(samples, 1);
}

static void submit(Lane *lane, GQueue *in_flight, Burst *burst)
{
    burst->glance_interval = glance_interval(lane);
    g_queue_push_tail(in_flight, burst);
    lane->source->operations->submit(lane->source, burst);
}

static void run_pipeline(Lane *lane, Nanoseconds end, const _Atomic bool *stop)
{
    GQueue in_flight = G_QUEUE_INIT;
    bool stopped = false;
    Nanoseconds link_free = clock_now();
    if (lane->opening)
        submit(lane, &in_flight, g_steal_pointer(&lane->opening));
    for (;;) {
        if (link_lock_wanted(lane->target->lock)) {
            pacer_restart(&lane->pacer);
            /* Take one burst even so, or a stream of commands would starve the capture. */
            end = in_flight.length ? 0 : end;
        }
        unsigned depth = lane->source->one_by_one || lane->source->watched ? 1 : BURSTS_IN_FLIGHT;
        Burst *next = NULL;
        if (lane->ready && !*stop && in_flight.length < depth)
            next = pacer_plan(&lane->pacer, clock_now(), end);
        if (next) {
            submit(lane, &in_flight, next);
            continue;
        }
        g_autoptr(Burst) oldest = g_queue_pop_head(&in_flight);
        if (!oldest)
            return;
        link_free = collect(lane, oldest, link_free, &stopped);
    }
}

static void look_at_core(Lane *lane)
{
    g_autoptr(Burst) burst = burst_new();
    bool stopped = false;
    lane->source->operations->submit(lane->source, burst);
    collect(lane, burst, clock_now(), &stopped);
}

/* Returns the lock. The wait for it is a gap: there is no telling what the core did meanwhile. */
static LinkLock *take_link(Lane *lane)
{
    Nanoseconds asked = clock_now();
    LinkLock *lock = link_lock_take(lane->target->lock);
    lane->accounted += clock_now() - asked;
    return lock;
}

/* After the last pass the breakpoints go at once, since nobody may come to stop the capture. */
static bool is_through(Lane *lane)
{
    if (!lane->region || !region_done(lane->region) || !region_disarm(lane->region, NULL))
        return false;
    lane->target->on_resume = NULL;
    lane->target->watched = false;
    return true;
}

Nanoseconds lane_take_turn(Lane *lane, Nanoseconds end, const _Atomic bool *stop)
{
    G_GNUC_UNUSED g_autoptr(LinkHold) hold = take_link(lane);
    if (!get_ready(lane))
        return is_through(lane) || (lane->outage && lane->target->gone) ? LANE_DONE
                                                                        : lane->next_try;
    if (lane->source->streams) {
        look_at_core(lane);
        return lane->ready ? lane->accounted + FETCH_INTERVAL : lane->next_try;
    }
    run_pipeline(lane, end, stop);
    if (lane->ready && clock_now() >= lane->accounted + HEARTBEAT)
        look_at_core(lane);
    return lane->ready ? MIN(pacer_due(&lane->pacer), lane->accounted + HEARTBEAT) : lane->next_try;
}

void lane_finish(Lane *lane)
{
    G_GNUC_UNUSED g_autoptr(LinkHold) hold = take_link(lane);
    if (lane->ready && lane->changes == lane->target->changes)
        look_at_core(lane);
}

void lane_collect_witnesses(Lane *lane)
{
    LINK_LOCKED(lane->target->lock);
    if (lane->ready || lane->target->state == TARGET_HALTED)
        witnesses_collect(lane->results, lane->core, lane->target);
}

static bool settle_again(void *context, GError **error)
{
    Lane *lane = context;
    if (!settle(lane))
        g_propagate_error(error, g_error_copy(lane->outage));
    return !lane->outage;
}

bool lane_close(Lane *lane, GError **error)
{
    Target *target = lane->target;
    LINK_LOCKED(target->lock);
    /* No later turn will retry, and one glitch is no loss of contact. */
    if (lane->ready || target->held || settle(lane) || target_insist(settle_again, lane, NULL))
        witnesses_collect(lane->results, lane->core, target);
    GError **report = lane->outage ? NULL : error;
    bool closed = !lane->region || region_disarm(lane->region, report);
    if (lane->region && region_never_left(lane->region))
        g_warning("[%s] the core never reached the place that -until names", target->name);
    g_free(lane->region);
    warn_of_short_passes(lane);
    closed &= lane->source->operations->close(lane->source, closed ? report : NULL);
    if (lane->outage) {
        g_propagate_prefixed_error(error, lane->outage, "lost contact with %s: ", target->name);
        closed = false;
    } else if (!closed) {
        g_prefix_error(error, "cannot restore the debug state of %s: ", target->name);
    }
    target->on_resume = NULL;
    target->watched = false;
    g_clear_pointer(&lane->context, context_free);
    pacer_clear(&lane->pacer);
    g_free(lane->trouble);
    g_free(lane);
    return closed;
}
