/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/runtime/runtime.h"

#include "capture/runtime/table.h"
#include "target/type.h"

/* At 1 GHz, a function that is called all the time takes over 100 s to wrap its count. */
#define HARVEST_INTERVAL (30 * SECOND)

/*
 * A restart clears the tables, so they are checked for that in between: less often where a read may
 * halt the core.
 */
#define CHECK_INTERVAL (250 * MILLISECOND)
#define HALTING_CHECK_INTERVAL SECOND

/* Start-up code is through with clearing RAM within this time. */
#define START_UP (50 * MILLISECOND)

#define UNKNOWN_TIME (-1)

struct Runtime {
    Sink sink;
    Target *target; /* its lock guards the rest */
    Feed *feed;
    GPtrArray *tables;
    Nanoseconds next_harvest;
    _Atomic Nanoseconds next_check;
    bool finished;
    GError *failure; /* of the last harvest */
    bool restarted;  /* since the last harvest that succeeded */

    /* Readings of a clock that counts the run time of all cores. */
    Nanoseconds ran;
    Nanoseconds harvested_at;
    Nanoseconds stood_at; /* the core was halted or in reset, so a restart may date from then */

    /* The firmware also counts calls while the host stalls, and no run time stands for those. */
    Nanoseconds stalled;         /* since the last harvest */
    Nanoseconds stalled_earlier; /* the part of it before `stood_at` */
    Nanoseconds shortfall; /* the run time that lacks counts, less the stalls that have them */
};

static void receive(Sink *sink, const Event *event)
{
    Runtime *runtime = (Runtime *)sink;
    if (event->kind == EVENT_RUN)
        runtime->ran += run_time(&event->run);
    else if (event->kind == EVENT_GAP && event->gap.cause == GAP_HOST)
        runtime->stalled += event->gap.end - event->gap.start;
    else if (event->kind == EVENT_GAP && runtime->stood_at == UNKNOWN_TIME && !runtime->restarted &&
             runtime->feed->cores[event->core].target == runtime->target &&
             (event->gap.cause == GAP_HALTED || event->gap.cause == GAP_RESET)) {
        runtime->stood_at = runtime->ran;
        runtime->stalled_earlier = runtime->stalled;
    }
}

static void plan_check(Runtime *runtime)
{
    bool may_halt = !runtime->target->type->batches->reads_memory;
    runtime->next_check = clock_now() + (may_halt ? HALTING_CHECK_INTERVAL : CHECK_INTERVAL);
}

static bool add_table(Runtime *runtime, const TableKind *kind, const Symbols *symbols,
                      GError **error)
{
    RuntimeTable *table = runtime_table_open(kind, runtime->target, symbols, error);
    if (table)
        g_ptr_array_add(runtime->tables, table);
    return table;
}

Runtime *runtime_open(Target *target, const Symbols *symbols, const CaptureOptions *options,
                      Feed *feed, GError **error)
{
    if (capture_has_region(options)) {
        error_set(error, ERROR_UNSUPPORTED,
                  "-calls and -timing cover a whole capture, so they exclude -from and -until");
        return NULL;
    }
    Runtime *runtime = g_new(Runtime, 1);
    *runtime =
        (Runtime){.sink = {receive},
                  .target = target,
                  .feed = feed,
                  .tables = g_ptr_array_new_with_free_func((GDestroyNotify)runtime_table_free),
                  .next_harvest = clock_now() + HARVEST_INTERVAL,
                  .stood_at = target->state == TARGET_RUNNING ? UNKNOWN_TIME : 0};
    plan_check(runtime);

    LINK_LOCKED(target->lock);
    bool ready = (!options->timing || add_table(runtime, &timing_table, symbols, error)) &&
                 (!options->calls || add_table(runtime, &call_table, symbols, error));
    for (unsigned i = 0; ready && i < runtime->tables->len; i++)
        ready = runtime_table_begin(runtime->tables->pdata[i], error);
    if (!ready) {
        runtime_free(runtime);
        return NULL;
    }
    feed_add_sink(feed, &runtime->sink);
    return runtime;
}

void runtime_free(Runtime *runtime)
{
    if (!runtime)
        return;
    g_ptr_array_unref(runtime->tables);
    g_clear_error(&runtime->failure);
    g_free(runtime);
}

static bool check_for_restart(Runtime *runtime, GError **error)
{
    bool checked = true;
    for (unsigned i = 0; i < runtime->tables->len; i++)
        checked &= runtime_table_follow_restart(runtime->tables->pdata[i], &runtime->restarted,
                                                checked ? error : NULL);
    if (checked && !runtime->restarted && runtime->ran - runtime->stood_at > START_UP)
        runtime->stood_at = UNKNOWN_TIME;
    return checked;
}

/*
 * The counts from before a restart are gone. Those after it are kept only if it is known from when
 * they date, since the time for each call would otherwise be wrong.
 */
static void send_news(Runtime *runtime, Profile *news)
{
    g_autoptr(Profile) nothing = profile_new();
    if (runtime->restarted && runtime->failure)
        return;
    Nanoseconds reported = MAX(runtime->shortfall, 0);
    if (runtime->restarted) {
        bool dated = runtime->stood_at != UNKNOWN_TIME;
        Nanoseconds uncounted = (dated ? runtime->stood_at : runtime->ran) - runtime->harvested_at;
        if (uncounted > 0)
            g_message("The firmware has restarted, so its calls are not counted for %.3f s",
                      to_seconds(uncounted));
        news = dated ? news : nothing;
        runtime->shortfall += MAX(uncounted, 0);
        runtime->stalled = dated ? runtime->stalled - runtime->stalled_earlier : 0;
        runtime->restarted = false;
        runtime->stood_at = UNKNOWN_TIME;
    }
    if (!runtime->failure) {
        runtime->harvested_at = runtime->ran;
        runtime->shortfall -= runtime->stalled;
        runtime->stalled = runtime->stalled_earlier = 0;
    }
    news->time_without_calls = MAX(runtime->shortfall, 0) - reported;
    feed_send(runtime->feed, (Event){EVENT_CALLS, .calls = news});
}

static void harvest(Runtime *runtime, bool last)
{
    if (!runtime)
        return;
    LINK_LOCKED(runtime->target->lock);
    if (runtime->finished)
        return;
    g_autoptr(GError) earlier = g_steal_pointer(&runtime->failure);
    g_autoptr(Profile) news = profile_new();
    bool checked = check_for_restart(runtime, &runtime->failure);
    /* The last to begin is the first to end, so its interval is closest to that of the samples. */
    for (unsigned i = runtime->tables->len; checked && i-- > 0;)
        runtime_table_harvest(runtime->tables->pdata[i], last, news,
                              runtime->failure ? NULL : &runtime->failure);
    /* Firmware that is starting may not have set its timing up yet. */
    if (runtime->failure && !earlier && !last && !runtime->restarted)
        g_warning("the calls are not up to date: %s", runtime->failure->message);
    send_news(runtime, news);
    runtime->next_harvest = clock_now() + HARVEST_INTERVAL;
    runtime->finished = last;
}

void runtime_harvest(Runtime *runtime)
{
    harvest(runtime, false);
}

Nanoseconds runtime_keep_up(Runtime *runtime)
{
    if (!runtime)
        return INT64_MAX;
    if (clock_now() < runtime->next_check)
        return runtime->next_check;
    LINK_LOCKED(runtime->target->lock);
    plan_check(runtime);
    if (runtime->restarted || clock_now() >= runtime->next_harvest)
        runtime_harvest(runtime);
    else if (check_for_restart(runtime, NULL) && runtime->restarted)
        runtime->next_check = clock_now() + START_UP;
    return runtime->next_check;
}

void runtime_finish(Runtime *runtime)
{
    harvest(runtime, true);
}

bool runtime_check(Runtime *runtime, GError **error)
{
    if (!runtime || !runtime->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&runtime->failure));
    return false;
}
