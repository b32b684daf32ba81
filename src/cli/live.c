/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/live.h"

#include "cli/output.h"

static bool set_duration(void *duration, const OptionValue *value, GError **error)
{
    return parse_duration(value->text, duration, error);
}

static const Option duration_options[] = {
    {"-time", "SECONDS", set_duration, NULL, "how long to sample; Ctrl-C ends it early", 0},
    {0},
};

void live_clear(Live *live)
{
    g_clear_pointer(&live->symbols, symbols_free);
    g_clear_pointer(&live->setup, setup_free);
    g_clear_pointer(&live->flag_sets, g_array_unref);
}

static GArray *list_flag_sets(Live *live, const FlagSet *own)
{
    const FlagSet shared[] = {
        {elf_options, &live->settings.elves, "e"},
        {duration_options, &live->settings.capture.duration, "t"},
        {capture_options, &live->settings.capture, NULL},
        {target_options, &live->settings, NULL},
        {ranking_options, &live->ranking, NULL},
        QUERY_FLAGS(&live->ranking.query),
    };
    GArray *sets = g_array_new(true, false, sizeof(FlagSet));
    g_array_append_vals(sets, shared, G_N_ELEMENTS(shared));
    for (; own->table; own++)
        g_array_append_vals(sets, own, 1);
    FlagSet of_server = setup_flags(live->setup);
    return g_array_append_val(sets, of_server);
}

static bool lies_in(const void *object, const ProfileSettings *settings)
{
    return (uintptr_t)object - (uintptr_t)settings < sizeof *settings;
}

/* The flags name the config, so they are read before it; and after it again, so that they win. */
static bool overrule_config(Live *live, GError **error)
{
    FlagSet *sets = &g_array_index(live->flag_sets, FlagSet, 0);
    for (FlagSet *set = sets; set->table; set++)
        if (!lies_in(set->object, &live->settings))
            set->object = NULL;
    g_auto(GStrv) words = flags_parse(live->argc, live->argv, sets, error);
    return words != NULL;
}

static bool asks_by(const RankingOptions *ranking, const char *view, FilterKey key)
{
    return g_strcmp0(ranking->view, view) == 0 || query_filters_by(&ranking->query, key);
}

static void turn_on_what_ranking_needs(CaptureOptions *capture, const RankingOptions *ranking)
{
    capture->tasks |= asks_by(ranking, "task", FILTER_TASK);
    capture->exceptions |= asks_by(ranking, "exception", FILTER_EXCEPTION);
    capture->stacks |= g_strcmp0(ranking->view, "graph") == 0;
    const char *per = ranking->query.per;
    if (per && !g_str_equal(per, PER_PASS))
        capture_options_add_watch(capture, per, NULL);
}

bool live_parse(Live *live, int argc, char **argv, const Synopsis *synopsis, const FlagSet *own,
                GError **error)
{
    live->setup = setup_new();
    live->profiling = session_profiling(live->setup->session);
    live->settings = default_profile_settings;
    live->ranking.top = ROWS_NOT_CHOSEN;
    live->argc = argc;
    live->argv = argv;
    live->flag_sets = list_flag_sets(live, own);
    g_auto(GStrv) words =
        invocation_parse(argc, argv, synopsis, &g_array_index(live->flag_sets, FlagSet, 0), error);
    return words != NULL;
}

bool live_open(Live *live, Nanoseconds duration, GError **error)
{
    /* No port opens, and so none can be busy, unless the config asks for GDB's. */
    if (!session_runf(live->setup->session, error, "gdb_port disabled") ||
        !setup_run(live->setup, error) || session_ending(live->setup->session))
        return false;

    live->settings = *profiling_settings(live->profiling);
    live->settings.capture.duration = duration;
    live->settings.capture.run_halted_core = true;
    turn_on_what_ranking_needs(&live->settings.capture, &live->ranking);
    if (!overrule_config(live, error))
        return false;
    live->symbols = profiling_open_symbols(live->profiling, &live->settings, error);
    return live->symbols && check_view(live->ranking.view, live->symbols, error);
}
