/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a board to its ranking and its files, in one command. */
#include "cli/live.h"
#include "cli/output.h"
#include "cli/subcommands.h"

#define DEFAULT_DURATION (10 * SECOND)
#define DEFAULT_OUTPUT "profile.pb.gz"

static const Synopsis synopsis = {
    "[--elf ELF] [-t SECONDS] [-o FILE]... [FLAG...]",
    "Samples the firmware for 10 seconds, prints the ranking, and saves " DEFAULT_OUTPUT ".\n"
    "Without -f it reads openocd.cfg, or else finds the probe and the core by itself.\n",
    0,
    0,
};

typedef struct {
    GPtrArray *outputs; /* borrowed from argv */
    RankingOptions ranking;
    bool json;
} Request;

/* Whatever can fail should do so before the capture. */
static bool check_request(const Live *live, const Request *request, GError **error)
{
    for (unsigned i = 0; i < request->outputs->len; i++)
        if (!format_check(request->outputs->pdata[i], &live->settings.save, error))
            return false;
    return check_view(request->ranking.view, live->symbols, error);
}

/* One file's failure does not cost the others. Only the first is returned. */
static bool save_all(const Profile *profile, const Live *live, GPtrArray *outputs, GError **error)
{
    SaveOptions options = live->settings.save;
    options.symbols = live->symbols;
    bool all_saved = true;
    for (unsigned i = 0; i < outputs->len; i++) {
        const char *path = outputs->pdata[i];
        g_autofree char *saved = format_describe_saved(profile, path, &options);
        if (format_save(profile, path, &options, all_saved ? error : NULL))
            g_message("Wrote %s", saved);
        else
            all_saved = false;
    }
    return all_saved;
}

static bool record(const Live *live, const Request *request, GError **error)
{
    g_autoptr(GError) cut_short = NULL;
    if (!check_request(live, request, error) ||
        !profiling_record(live->profiling, &live->settings, &cut_short, error))
        return false;
    g_autoptr(Profile) profile = profiling_result(live->profiling, live->symbols, error);
    if (!profile)
        return cut_short && fail_within(error, "%s; ", cut_short->message);

    if (symbols_empty(live->symbols))
        g_message("give the firmware with --elf to see functions instead of addresses");
    bool saved = save_all(profile, live, request->outputs, error);
    if (!output_ranking(profile, live->symbols, &request->ranking, request->json,
                        saved ? error : NULL) ||
        !saved)
        return false;
    return !cut_short ||
           fail(error, cut_short->code, "%s; the result holds what was sampled until then",
                cut_short->message);
}

int record_main(int argc, char **argv)
{
    g_auto(Live) live = {0};
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    Request request = {.outputs = outputs, .ranking.top = ROWS_NOT_CHOSEN};
    const FlagSet sets[] = {
        output_flags(outputs),
        range_flags(&live.settings.save),
        {save_options, &live.settings.save, NULL},
        {ranking_options, &request.ranking, NULL},
        json_flags(&request.json),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (live_open(&live, argc, argv, &synopsis, sets, DEFAULT_DURATION, &error)) {
        if (outputs->len == 0)
            g_ptr_array_add(outputs, DEFAULT_OUTPUT);
        if (request.ranking.top == ROWS_NOT_CHOSEN && !request.json)
            request.ranking.top = DEFAULT_TOP_ROWS;
        record(&live, &request, &error);
    }
    return setup_conclude(live.setup, error);
}
