/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/runtime/runtime.h"

#include "capture/runtime/table.h"

/* At 1 GHz, a function that is called all the time takes over 100 s to wrap its count. */
#define HARVEST_INTERVAL (30 * SECOND)

struct Runtime {
    Target *target; /* its lock guards the rest */
    Feed *feed;
    GPtrArray *tables;
    _Atomic Nanoseconds next_harvest;
    bool finished;
    GError *failure; /* of the last harvest */
};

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
        (Runtime){.target = target,
                  .feed = feed,
                  .tables = g_ptr_array_new_with_free_func((GDestroyNotify)runtime_table_free),
                  .next_harvest = clock_now() + HARVEST_INTERVAL};

    LINK_LOCKED(target->lock);
    bool ready = (!options->timing || add_table(runtime, &timing_table, symbols, error)) &&
                 (!options->calls || add_table(runtime, &call_table, symbols, error));
    for (unsigned i = 0; ready && i < runtime->tables->len; i++)
        ready = runtime_table_begin(runtime->tables->pdata[i], error);
    if (ready)
        return runtime;
    runtime_free(runtime);
    return NULL;
}

void runtime_free(Runtime *runtime)
{
    if (!runtime)
        return;
    g_ptr_array_unref(runtime->tables);
    g_clear_error(&runtime->failure);
    g_free(runtime);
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
    /* The last to begin is the first to end, so its interval is closest to that of the samples. */
    for (unsigned i = runtime->tables->len; i-- > 0;)
        runtime_table_harvest(runtime->tables->pdata[i], last, news,
                              runtime->failure ? NULL : &runtime->failure);
    if (runtime->failure && !earlier && !last)
        g_warning("the calls are not up to date: %s", runtime->failure->message);
    feed_send(runtime->feed, (Event){EVENT_CALLS, .calls = news});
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
    if (clock_now() >= runtime->next_harvest)
        runtime_harvest(runtime);
    return runtime->next_harvest;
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
