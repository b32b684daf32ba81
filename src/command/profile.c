/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/profile.h"

#include "command/hardware/trace_port.h"
#include "command/profile_kernel.h"
#include "command/profile_targets.h"
#include "report/match.h"
#include "symbol/image.h"

#include <inttypes.h>

#define PROGRESS_INTERVAL (200 * MILLISECOND)

struct Profiling {
    Session *session;
    Profiler *profiler;
    ProfileSettings settings;
    ElfList elves;         /* of the last capture, unless others have been configured since */
    bool recording;        /* a command waits for the capture */
    GArray *kernels;       /* RtosDescription */
    Component *trace_port; /* that the capture uses, if any */
};

static bool stop_capture(Profiling *profiling, GError **error)
{
    if (!profiler_active(profiling->profiler))
        return true;
    Component *port = g_steal_pointer(&profiling->trace_port);
    trace_port_fire(port, "pre-disable");
    bool clean = profiler_stop(profiling->profiler, error);
    trace_port_fire(port, "post-disable");
    g_message("Profiling completed. %" PRIu64 " samples.",
              profiler_status(profiling->profiler).samples);
    return clean;
}

static bool check_not_recording(const Profiling *profiling, GError **error)
{
    return !profiling->recording ||
           fail(error, ERROR_STATE, "busy: another command is waiting for its capture");
}

/* Between the events of the core's trace port, which set up its pin. */
static bool start_tracing(Profiling *profiling, Profiler *profiler, const CaptureSubject *subject,
                          const CaptureOptions *options, GError **error)
{
    if (subject->targets->len > 1)
        return fail(error, ERROR_INVALID, "-method %s follows one core; name it with -targets",
                    options->method);
    Target *core = subject->targets->pdata[0];
    if (!sampling_check_trace(core, options, error))
        return fail_within(error, "cannot sample %s with method %s: ", core->name, options->method);
    Component *port;
    if (!trace_port_prepare(session_board(profiling->session), core, &port, error))
        return false;
    bool started = profiler_start(profiler, subject, options, error);
    profiling->trace_port = started ? port : NULL;
    trace_port_fire(port, started ? "post-enable" : "post-disable");
    return started;
}

static bool make_way(Profiling *profiling, GError **error)
{
    if (!check_not_recording(profiling, error))
        return false;
    /* One that is through with its passes only waits to be stopped. */
    if (profiler_ended(profiling->profiler) && !stop_capture(profiling, error))
        return false;
    return !profiler_active(profiling->profiler) ||
           fail(error, ERROR_STATE, "a capture is already running; end it with 'profile stop'");
}

/* Polls them too, so that their events have run before the capture starts. */
static GPtrArray *choose_targets(const Profiling *profiling, const ProfileSettings *settings,
                                 GError **error)
{
    GPtrArray *targets =
        profile_choose_targets(session_board(profiling->session), settings->targets, error);
    for (unsigned i = 0; targets && i < targets->len; i++)
        target_poll(targets->pdata[i], NULL);
    return targets;
}

static bool start_capture(Profiling *profiling, Profiler *profiler, GPtrArray *targets,
                          const ProfileSettings *settings, GError **error)
{
    if (settings->capture.passes && !(settings->capture.from && settings->capture.until))
        g_warning("-passes has no effect without both -from and -until");
    CaptureSubject subject = {targets, settings->elves.files, profiling->kernels};
    if (sampling_method_traces(settings->capture.method))
        return start_tracing(profiling, profiler, &subject, &settings->capture, error);
    return profiler_start(profiler, &subject, &settings->capture, error);
}

typedef struct {
    Profiler *profiler;
    Client *client;
    Nanoseconds duration, next_progress;
} Recording;

static void show_progress(const Recording *recording, const char *line)
{
    if (recording->client->progress)
        recording->client->progress(recording->client, line);
}

static char *describe_progress(const Recording *recording)
{
    ProfilerStatus status = profiler_status(recording->profiler);
    GString *line = g_string_new(NULL);
    g_string_printf(line, "Profiling: %.1f", to_seconds(status.elapsed));
    if (recording->duration)
        g_string_append_printf(line, " of %g", to_seconds(recording->duration));
    g_string_append_printf(line, " s, %" PRIu64 " samples (Ctrl-C ends it early)", status.samples);
    return g_string_free(line, false);
}

static bool check_recording(void *context, bool *done, G_GNUC_UNUSED GError **error)
{
    Recording *recording = context;
    *done = !profiler_active(recording->profiler) || profiler_ended(recording->profiler);
    if (!*done && clock_now() >= recording->next_progress) {
        g_autofree char *line = describe_progress(recording);
        show_progress(recording, line);
        recording->next_progress = clock_now() + PROGRESS_INTERVAL;
    }
    return true;
}

/* Starts the capture, and then resumes its halted cores, which it adds to `resumed`. */
static bool start_recording(Profiling *profiling, const ProfileSettings *settings,
                            GPtrArray *resumed, GError **error)
{
    g_autoptr(GPtrArray) targets = choose_targets(profiling, settings, error);
    Profiler *fresh = profiler_new();
    if (!targets || !start_capture(profiling, fresh, targets, settings, error)) {
        profiler_free(fresh);
        return false;
    }
    profiler_free(profiling->profiler);
    profiling->profiler = fresh;

    if (settings->capture.run_halted_core && !profile_resume_halted(targets, resumed, error))
        return false;
    profile_warn_of_halted_others(session_board(profiling->session), targets);
    return true;
}

bool profiling_record(Profiling *profiling, const ProfileSettings *settings, GError **cut_short,
                      GError **error)
{
    Session *session = profiling->session;
    if (!session_can_wait(session, WAIT_FOREVER, error) || !make_way(profiling, error))
        return false;
    g_autoptr(GPtrArray) resumed = g_ptr_array_new();
    profiling->recording = true;
    bool started = start_recording(profiling, settings, resumed, error);
    if (started) {
        Recording recording = {profiling->profiler, session_client(session),
                               settings->capture.duration, clock_now() + PROGRESS_INTERVAL};
        /* This fails only when interrupted, which is a proper way to end a capture. */
        session_wait(session, WAIT_FOREVER, check_recording, &recording, NULL);
        show_progress(&recording, "");
    }
    bool clean = stop_capture(profiling, started ? cut_short : NULL) && started;
    for (unsigned i = 0; i < resumed->len; i++)
        clean &= target_halt_quietly(resumed->pdata[i], clean ? cut_short : NULL);
    profiling->recording = false;
    return started;
}

static bool check_some_target_can_run(const GPtrArray *targets, const Image *image, GError **error)
{
    for (unsigned i = targets->len; i-- > 0;) {
        const Target *target = targets->pdata[i];
        if (check_can_run(image, target->arch ? target->arch->name : NULL, target->address_size,
                          i ? NULL : error))
            return true;
    }
    return false;
}

Symbols *profiling_open_symbols(const Profiling *profiling, const ProfileSettings *settings,
                                GError **error)
{
    g_autoptr(Symbols) symbols = elf_list_open(&settings->elves, error);
    g_autoptr(GPtrArray) targets =
        symbols
            ? profile_choose_targets(session_board(profiling->session), settings->targets, error)
            : NULL;
    if (!targets)
        return NULL;
    /* Several cores may each have their own file, for their own architecture. */
    Target *target = targets->pdata[0];
    const GPtrArray *images = symbols_images(symbols);
    if (targets->len == 1 && images->len > 0 && !profiler_active(profiling->profiler)) {
        const Image *image = images->pdata[0];
        target_learn_from_program(target, image->arch, image->address_size, image->endian);
    }
    for (unsigned i = 0; i < images->len; i++)
        if (!check_some_target_can_run(targets, images->pdata[i], error))
            return NULL;
    return g_steal_pointer(&symbols);
}

Profile *profiling_result(const Profiling *profiling, Symbols *symbols, GError **error)
{
    if (!profiler_check_usable(profiling->profiler, error))
        return NULL;
    g_autoptr(Profile) profile = profiler_snapshot(profiling->profiler, symbols);
    return check_symbols_match(profile, symbols, error) ? g_steal_pointer(&profile) : NULL;
}

/* Returns the name of what it wrote. */
static char *save(const Profiling *profiling, const char *path, SaveOptions options,
                  Symbols *symbols, GError **error)
{
    g_autoptr(Profile) profile = profiling_result(profiling, symbols, error);
    options.symbols = symbols;
    if (!profile)
        return NULL;
    if (format_save(profile, path, &options, error))
        return format_describe_saved(profile, path, &options);
    g_message("The samples stay in memory: 'profile save FILE' writes them.");
    return NULL;
}

static void remember_elves(ElfList *memory, const ElfList *elves)
{
    *memory = *elves;
    memory->given = memory->rules_given = false;
}

/* Takes START END if they stand at *index, and moves past them. */
static bool take_range(const Call *call, unsigned *index, SaveOptions *options, GError **error)
{
    if (*index == call->argc || call->argv[*index][0] == '-')
        return true;
    if (*index + 1 == call->argc || call->argv[*index + 1][0] == '-')
        return fail(error, ERROR_INVALID,
                    "a range needs both START and END, but only '%s' is given", call->argv[*index]);
    if (!arg_u64(call, (*index)++, "START", &options->start, error) ||
        !arg_u64(call, (*index)++, "END", &options->end, error))
        return false;
    options->ranged = true;
    return true;
}

/* Takes FILE [START END] [OPTIONS] from `index` on, and checks that the file can be written. */
static bool take_destination(const Call *call, unsigned index, const OptionSet *sets,
                             SaveOptions *options, GError **error)
{
    const char *path = call->argv[index++];
    if (*path == '-')
        return fail(error, ERROR_INVALID, "the file's name must come before '%s'", path);
    return take_range(call, &index, options, error) &&
           call_apply_options(call, index, sets, error) && format_check(path, options, error);
}

#define ALL_OPTIONS(settings)                                                                      \
    ((const OptionSet[]){{capture_options, &(settings).capture},                                   \
                         {target_options, &(settings)},                                            \
                         {elf_options, &(settings).elves},                                         \
                         {save_options, &(settings).save},                                         \
                         {0}})

static bool record_and_save(Call *call, GError **error)
{
    Profiling *profiling = call->data;
    ProfileSettings settings = profiling->settings;
    const char *path = call->argv[1];
    settings.capture.run_halted_core = true;
    if (!parse_duration(call->argv[0], &settings.capture.duration, error) ||
        !take_destination(call, 1, ALL_OPTIONS(settings), &settings.save, error))
        return false;
    g_autoptr(Symbols) symbols = profiling_open_symbols(profiling, &settings, error);
    g_autoptr(GError) cut_short = NULL;
    if (!symbols || !profiling_record(profiling, &settings, &cut_short, error))
        return false;
    remember_elves(&profiling->elves, &settings.elves);

    g_autofree char *saved = save(profiling, path, settings.save, symbols, error);
    if (!saved)
        return cut_short && fail_within(error, "%s; ", cut_short->message);
    if (cut_short)
        return fail(error, cut_short->code, "%s; %s holds what was sampled until then",
                    cut_short->message, saved);
    call_print(call, "Wrote %s", saved);
    return true;
}

/* The event of a core that was halted again comes last, since its script may profile too. */
static bool handle_profile(Call *call, GError **error)
{
    bool done = record_and_save(call, error);
    const Board *board = session_board(call->session);
    for (unsigned i = 0; i < board->targets->len; i++) {
        Target *target = ((BoardTarget *)board->targets->pdata[i])->target;
        if (target && target->examined)
            target_announce(target);
    }
    return done;
}

static bool handle_save(Call *call, GError **error)
{
    Profiling *profiling = call->data;
    SaveOptions options = profiling->settings.save;
    ElfList elves = profiling->elves;
    const OptionSet sets[] = {{elf_options, &elves},
                              {save_options, &options},
                              {only_options, &options.query},
                              {per_options, &options.query},
                              {0}};
    if (!take_destination(call, 0, sets, &options, error))
        return false;
    g_autoptr(Symbols) symbols = elf_list_open(&elves, error);
    g_autofree char *saved =
        symbols ? save(profiling, call->argv[0], options, symbols, error) : NULL;
    if (!saved)
        return false;
    call_print(call, "Wrote %s", saved);
    return true;
}

static bool handle_report(Call *call, GError **error)
{
    Profiling *profiling = call->data;
    RankingOptions ranking = {.top = ROWS_NOT_CHOSEN};
    ElfList elves = profiling->elves;
    const OptionSet sets[] = {{ranking_options, &ranking},
                              {elf_options, &elves},
                              {only_options, &ranking.query},
                              {per_options, &ranking.query},
                              {0}};
    if (!call_apply_options(call, 0, sets, error))
        return false;
    g_autoptr(Symbols) symbols = elf_list_open(&elves, error);
    g_autoptr(Profile) profile = symbols ? profiling_result(profiling, symbols, error) : NULL;
    g_autoptr(Report) report =
        profile ? report_query(profile, symbols, ranking.view, &ranking.query, error) : NULL;
    if (!report)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    if (ranking.top == ROWS_NOT_CHOSEN)
        ranking.top = report->focus ?: DEFAULT_TOP_ROWS;
    render_text(text, report, &(TextStyle){.top = ranking.top});
    return call_return(call, "%s", text->str);
}

static bool handle_start(Call *call, GError **error)
{
    Profiling *profiling = call->data;
    ProfileSettings settings = profiling->settings;
    const OptionSet sets[] = {{capture_options, &settings.capture},
                              {target_options, &settings},
                              {elf_options, &settings.elves},
                              {0}};
    if (!call_apply_options(call, 0, sets, error))
        return false;
    /* Only so that a wrong file shows now. Each report reads them afresh. */
    g_autoptr(Symbols) symbols = profiling_open_symbols(profiling, &settings, error);
    uint64_t earlier = profiler_status(profiling->profiler).samples;
    g_autoptr(GPtrArray) targets = symbols ? choose_targets(profiling, &settings, error) : NULL;
    if (!targets || !make_way(profiling, error) ||
        !start_capture(profiling, profiling->profiler, targets, &settings, error))
        return false;
    profile_warn_of_halted_others(session_board(profiling->session), targets);
    if (earlier > 0)
        g_message("This adds to %" PRIu64 " earlier samples; 'profile reset' forgets them.",
                  earlier);
    remember_elves(&profiling->elves, &settings.elves);
    return true;
}

static bool handle_stop(Call *call, GError **error)
{
    return stop_capture(call->data, error);
}

static bool handle_reset(Call *call, GError **error)
{
    Profiling *profiling = call->data;
    if (!check_not_recording(profiling, error))
        return false;
    profiler_reset(profiling->profiler);
    return true;
}

/* Adds to a dict. A figure that was not measured is empty. */
G_GNUC_PRINTF(4, 5)
static void put(GString *dict, const char *key, bool measured, const char *format, ...)
{
    g_string_append_printf(dict, "%s%s %s", dict->len ? " " : "", key, measured ? "" : "{}");
    va_list arguments;
    va_start(arguments, format);
    if (measured)
        g_string_append_vprintf(dict, format, arguments);
    va_end(arguments);
}

static bool handle_status(Call *call, G_GNUC_UNUSED GError **error)
{
    const Profiling *profiling = call->data;
    ProfilerStatus status = profiler_status(profiling->profiler);
    double elapsed = to_seconds(status.elapsed), seconds = to_seconds(status.time);
    g_autoptr(GString) dict = g_string_new(NULL);
    put(dict, "state", true, "%s", status.running ? "running" : status.method ? "stopped" : "idle");
    put(dict, "method", status.method, "%s", status.method ? status.method : "");
    put(dict, "elapsed", true, "%.6f", elapsed);
    put(dict, "seconds", true, "%.6f", seconds);
    put(dict, "samples", true, "%" PRIu64, status.samples);
    put(dict, "rate", seconds > 0, "%.2f", seconds > 0 ? status.samples / seconds : 0);
    put(dict, "asleep", status.asleep != NOT_MEASURED, "%" PRId64, status.asleep);
    put(dict, "invalid", true, "%" PRIu64, status.invalid);
    put(dict, "lost", true, "%" PRIu64, status.lost);
    put(dict, "halts", true, "%" PRIu64, status.halts);
    put(dict, "stopped_percent", elapsed > 0, "%.3f",
        elapsed > 0 ? 100 * to_seconds(status.stopped) / to_seconds(status.core_elapsed) : 0);
    return call_return(call, "%s", dict->str);
}

static bool handle_configure(Call *call, GError **error)
{
    Profiling *profiling = call->data;
    ProfileSettings settings = profiling->settings;
    if (!call_apply_options(call, 0, ALL_OPTIONS(settings), error))
        return false;
    if (settings.elves.given)
        remember_elves(&profiling->elves, &settings.elves);
    else if (settings.elves.rules_given)
        memcpy(profiling->elves.source_rules, settings.elves.source_rules,
               sizeof settings.elves.source_rules);
    settings.elves.given = settings.elves.rules_given = settings.capture.watches_given = false;
    profiling->settings = settings;
    if (call->argc == 0)
        call_describe_options(call, ALL_OPTIONS(settings));
    return true;
}

static bool handle_cget(Call *call, GError **error)
{
    Profiling *profiling = call->data;
    return call_query_option(call, 0, ALL_OPTIONS(profiling->settings), error);
}

static const Command commands[] = {
    {"profile", "SECONDS FILE [START END] [OPTION...]",
     "Sample the current target for so long, and save the result, or just the addresses from START "
     "up to END. A halted core runs meanwhile. Ctrl-C ends it early and keeps the result.",
     2, ANY_COUNT, STAGE_EXEC, handle_profile, 0},
    {"profile start", "[OPTION...]",
     "Sample in the background whenever the core runs. Runs add up until profile reset.", 0,
     ANY_COUNT, STAGE_EXEC, handle_start, 0},
    {"profile stop", "", "End the capture, and keep its samples.", 0, 0, STAGE_ANY, handle_stop, 0},
    {"profile reset", "", "Forget all samples. A background capture goes on.", 0, 0, STAGE_ANY,
     handle_reset, 0},
    {"profile save", "FILE [START END] [OPTION...]", "Save the samples, also during a capture.", 1,
     ANY_COUNT, STAGE_ANY, handle_save, 0},
    {"profile report", "[-by VIEW] [-top ROWS] [OPTION...]",
     "Return the ranking of the samples, also during a capture.", 0, ANY_COUNT, STAGE_ANY,
     handle_report, 0},
    {"profile status", "", "Return the state and the totals, as a dict.", 0, 0, STAGE_ANY,
     handle_status, 0},
    {"profile configure", "[OPTION...]",
     "Set the defaults of the options; without any, list them with their values.", 0, ANY_COUNT,
     STAGE_ANY, handle_configure, 0},
    {"profile cget", "OPTION", "Return the default of an option.", 1, 1, STAGE_ANY, handle_cget, 0},
    {0},
};

static void on_write(BoardTarget *target, uint64_t address, const uint8_t *bytes, size_t size,
                     void *context)
{
    profiler_note_write(((Profiling *)context)->profiler, target->target, address, bytes, size);
}

static const BoardObserver observer = {.write = on_write};

static void profiling_free(void *pointer)
{
    Profiling *profiling = pointer;
    g_autoptr(GError) error = NULL;
    if (!stop_capture(profiling, &error))
        g_critical("%s", error->message);
    profiler_free(profiling->profiler);
    board_remove_observer(session_board(profiling->session), &observer, profiling);
    g_array_unref(profiling->kernels);
    g_free(profiling);
}

Profiling *profiling_new(Session *session)
{
    Profiling *profiling = g_new0(Profiling, 1);
    profiling->session = session;
    profiling->profiler = profiler_new();
    profiling->settings = default_profile_settings;
    profiling->kernels = g_array_new(false, false, sizeof(RtosDescription));
    command_register(session, commands, profiling);
    command_register(session, kernel_commands, profiling->kernels);
    board_add_observer(session_board(session), &observer, profiling);
    session_adopt(session, profiling, profiling_free);
    return profiling;
}

ProfileSettings *profiling_settings(Profiling *profiling)
{
    return &profiling->settings;
}

Profiler *profiling_profiler(const Profiling *profiling)
{
    return profiling->profiler;
}
