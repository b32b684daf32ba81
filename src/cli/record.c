/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a board to its ranking and its files, in one command. */
#include "cli/live.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "format/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define DEFAULT_DURATION (10 * SECOND)
#define DEFAULT_OUTPUT "profile.pb.gz"
#define PREVIOUS_OUTPUT DEFAULT_OUTPUT ".old"

static const Synopsis synopsis = {
    "[--elf ELF] [-t SECONDS] [-o FILE]... [FLAG...]",
    "Samples the firmware for 10 seconds, prints the ranking, and saves " DEFAULT_OUTPUT ".\n"
    "Without -f it reads openocd.cfg, or else finds the probe and the core by itself.\n",
    0,
    0,
};

typedef struct {
    Live live;
    GPtrArray *outputs; /* borrowed from argv */
    bool json;
    bool file_on_stdout; /* in place of the ranking */
    int results; /* standard output's descriptor, while that is kept for the results; else -1 */
} Recorder;

/* What firmware and scripts print goes to standard error until restore_stdout(). */
static void divert_stdout(Recorder *recorder)
{
    if (!recorder->json && !recorder->file_on_stdout)
        return;
    recorder->results = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

static void restore_stdout(Recorder *recorder)
{
    if (recorder->results < 0)
        return;
    fflush(stdout);
    dup2(recorder->results, STDOUT_FILENO);
    close(recorder->results);
    recorder->results = -1;
}

/* Whatever can fail should do so before the capture. */
static bool check_outputs(Recorder *recorder, GError **error)
{
    const Live *live = &recorder->live;
    if (recorder->outputs->len == 0)
        return format_check(DEFAULT_OUTPUT, &live->settings.save, error);
    for (unsigned i = 0; i < recorder->outputs->len; i++) {
        const char *path = recorder->outputs->pdata[i];
        if (!format_check(path, &live->settings.save, error))
            return false;
        if (!file_check_not_input(path, (const char **)live->setup->files->pdata, error))
            return fail_within(error, "cannot write %s: ", path);
        if (file_is_standard_output(path) && (recorder->json || recorder->file_on_stdout))
            return fail(error, ERROR_INVALID, "standard output can take one file, or --json");
        recorder->file_on_stdout |= file_is_standard_output(path);
    }
    return true;
}

static bool save(const Profile *profile, const char *path, const SaveOptions *options,
                 GError **error)
{
    if (!format_save(profile, path, options, error))
        return false;
    g_autofree char *saved = format_describe_saved(profile, path, options);
    g_message("Wrote %s", saved);
    return true;
}

static bool save_default(const Profile *profile, const SaveOptions *options, GError **error)
{
    bool moved = !file_is_special(DEFAULT_OUTPUT) && rename(DEFAULT_OUTPUT, PREVIOUS_OUTPUT) == 0;
    bool saved = save(profile, DEFAULT_OUTPUT, options, error);
    if (moved && !saved)
        (void)rename(PREVIOUS_OUTPUT, DEFAULT_OUTPUT);
    return saved;
}

/*
 * One file's failure does not cost the others; only the first is returned. Unless one of them has
 * all the samples in a form that can be read back, the default file gets them.
 */
static bool save_all(const Recorder *recorder, const Profile *profile, GError **error)
{
    SaveOptions options = recorder->live.settings.save;
    options.symbols = recorder->live.symbols;
    if (recorder->outputs->len == 0)
        return save_default(profile, &options, error);

    options.query = recorder->live.ranking.query;
    bool all_saved = true, kept = false;
    for (unsigned i = 0; i < recorder->outputs->len; i++) {
        const char *path = recorder->outputs->pdata[i];
        bool saved = save(profile, path, &options, all_saved ? error : NULL);
        kept |=
            saved && (format_keeps_samples(path, &options) || g_str_equal(path, DEFAULT_OUTPUT));
        all_saved &= saved;
    }
    g_autoptr(GError) not_kept = NULL;
    if (!kept && !save_default(profile, &(SaveOptions){.symbols = options.symbols}, &not_kept) &&
        all_saved)
        g_warning("%s", not_kept->message);
    return all_saved;
}

static bool deliver(const Recorder *recorder, const Profile *profile, GError **error)
{
    const Live *live = &recorder->live;
    advise_on_names(live->symbols);
    bool saved = save_all(recorder, profile, error);
    return (recorder->file_on_stdout ||
            output_ranking(profile, live->symbols, &live->ranking, DEFAULT_TOP_ROWS, recorder->json,
                           saved ? error : NULL)) &&
           saved;
}

static bool record(Recorder *recorder, GError **error)
{
    Live *live = &recorder->live;
    g_autoptr(GError) cut_short = NULL;
    if (!check_outputs(recorder, error))
        return false;
    divert_stdout(recorder);
    if (!live_open(live, DEFAULT_DURATION, error) ||
        !profiling_record(live->profiling, &live->settings, &cut_short, error))
        return false;
    g_autoptr(Profile) profile = profiling_result(live->profiling, live->symbols, error);
    if (!profile)
        return cut_short && fail_within(error, "%s; ", cut_short->message);

    restore_stdout(recorder);
    bool delivered = deliver(recorder, profile, error);
    divert_stdout(recorder); /* for the events that end the session */
    return delivered && (!cut_short || fail(error, cut_short->code,
                                            "%s; the result holds what was sampled until then",
                                            cut_short->message));
}

int record_main(int argc, char **argv)
{
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    Recorder recorder = {.outputs = outputs, .results = -1};
    SaveOptions *options = &recorder.live.settings.save;
    const FlagSet sets[] = {
        output_flags(outputs),
        range_flags(options),
        {save_options, options, NULL},
        json_flags(&recorder.json),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (live_parse(&recorder.live, argc, argv, &synopsis, sets, &error))
        record(&recorder, &error);
    int status = setup_conclude(recorder.live.setup, error);
    live_clear(&recorder.live);
    return status;
}
