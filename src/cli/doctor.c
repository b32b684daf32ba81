/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Checks each step from the USB port to the samples, and prints a report fit for a bug report. */
#include "adapter/attached.h"
#include "base/text.h"
#include "cli/invocation.h"
#include "cli/setup.h"
#include "cli/subcommands.h"
#include "command/profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#define TRIAL_DURATION SECOND
#define ROUND_TRIP_TRIES 20

static const Synopsis synopsis = {
    "[--may-halt] [--may-trace] [FLAG...]",
    "Checks the probe, the link, the cores and the sampling methods, and measures the rate.\n"
    "Unless it may halt, it leaves every core running. The config's own commands still run.\n",
    0,
    0,
};

static const Option halt_options[] = {
    {"-may-halt", NULL, option_set_true, NULL, "also try the methods that halt the core", 0},
    {0},
};

static const Option trace_options[] = {
    {"-may-trace", NULL, option_set_true, NULL, "also try SWO, which takes over its pin", 0},
    {0},
};

typedef enum {
    VERDICT_GOOD,
    VERDICT_NOTE,
    VERDICT_BAD,
} Verdict;

typedef struct {
    Setup *setup;
    bool may_halt, may_trace;
    bool any_bad;
} Doctor;

G_GNUC_PRINTF(4, 5)
static void say(Doctor *doctor, Verdict verdict, const char *subject, const char *format, ...)
{
    static const char *const marks[] = {
        [VERDICT_GOOD] = "ok", [VERDICT_NOTE] = "note", [VERDICT_BAD] = "FAIL"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *finding = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = text_for_terminal(finding);
    printf("%-4s  %-7s %s\n", marks[verdict], subject, text);
    fflush(stdout);
    doctor->any_bad |= verdict == VERDICT_BAD;
}

static void describe_host(Doctor *doctor)
{
    struct utsname kernel = {0};
    uname(&kernel);
    g_autofree char *system = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    say(doctor, VERDICT_GOOD, "host", "%s on %s, %s %s, %s", PACKAGE_STRING,
        system ? system : "an unknown system", kernel.sysname, kernel.release, kernel.machine);

    g_autoptr(GString) names = g_string_new(NULL);
    for (const AdapterDriver *const *driver = adapter_drivers; *driver; driver++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*driver)->name);
    say(doctor, VERDICT_GOOD, "drivers", "%s", names->str);
}

/* Opening one that the config does not name could disturb someone else's board. */
static void list_probes(Doctor *doctor)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) probes = attached_probes(&error);
    if (!probes || probes->len == 0) {
        say(doctor, VERDICT_NOTE, "usb", "%s", probes ? "no probe is attached" : error->message);
        return;
    }
    for (unsigned i = 0; i < probes->len; i++) {
        const AttachedProbe *probe = probes->pdata[i];
        say(doctor, VERDICT_GOOD, "usb", "%s '%s', %04x:%04x at %s", probe->driver, probe->product,
            probe->id.vendor, probe->id.product, probe->location);
    }
}

static void describe_link(Doctor *doctor, const Board *board)
{
    const Adapter *adapter = board->adapter;
    if (!adapter || !adapter->is_open || !adapter_has_wire(adapter))
        return;
    say(doctor, VERDICT_GOOD, "probe", "%s is open: %s at %u kHz", adapter->driver->name,
        adapter->transport == TRANSPORT_JTAG ? "JTAG" : "SWD", adapter->clock_hz / 1000);
    if (adapter->traits.unbatched)
        say(doctor, VERDICT_NOTE, "probe", "it cannot batch accesses; newer firmware may");
}

static bool time_round_trip(Target *target, Nanoseconds *shortest, GError **error)
{
    *shortest = INT64_MAX;
    for (unsigned i = 0; i < ROUND_TRIP_TRIES; i++) {
        Nanoseconds start = clock_now();
        if (!target_refresh(target, error))
            return false;
        *shortest = MIN(*shortest, clock_now() - start);
    }
    return true;
}

static bool run_trial(Profiling *profiling, const Target *target, const char *method,
                      GError **error)
{
    ProfileSettings settings = default_profile_settings;
    settings.targets = g_intern_string(target->name);
    settings.capture.method = method;
    settings.capture.duration = TRIAL_DURATION;
    GError *cut_short = NULL;
    if (!profiling_record(profiling, &settings, &cut_short, error))
        return false;
    if (cut_short)
        g_propagate_error(error, cut_short);
    return !cut_short && profiler_check_usable(profiling_profiler(profiling), error);
}

/* Returns whether the method works, or might if it could be tried. */
static bool try_method(Doctor *doctor, Target *target, const char *method)
{
    g_autoptr(GError) error = NULL;
    if (sampling_method_traces(method) && !doctor->may_trace) {
        bool has_means = sampling_check_trace(target, &default_profile_settings.capture, &error);
        say(doctor, has_means ? VERDICT_GOOD : VERDICT_NOTE, method, "%s",
            has_means ? "the core and the probe have it; to try its pin too, add --may-trace"
                      : error->message);
        return has_means;
    }
    if (sampling_method_halts(method) && !doctor->may_halt) {
        say(doctor, VERDICT_NOTE, method, "not tried, since it halts the core; add --may-halt");
        return true;
    }
    Profiling *profiling = session_profiling(doctor->setup->session);
    if (!run_trial(profiling, target, method, &error)) {
        say(doctor, VERDICT_NOTE, method, "%s", error->message);
        return false;
    }

    ProfilerStatus status = profiler_status(profiling_profiler(profiling));
    g_autoptr(GString) finding = g_string_new(NULL);
    g_string_printf(finding, "%.0f samples/s", status.samples / to_seconds(status.elapsed));
    if (status.halts)
        g_string_append_printf(finding, ", each stops the core for about %.0f us",
                               (double)status.stopped / MICROSECOND / status.halts);
    if (status.invalid || status.lost)
        g_string_append_printf(finding, ", %.1f %% without an address, %" G_GUINT64_FORMAT " lost",
                               100.0 * status.invalid / status.samples, status.lost);
    say(doctor, VERDICT_GOOD, method, "%s", finding->str);
    return true;
}

static void check_core(Doctor *doctor, BoardTarget *core)
{
    g_autoptr(GError) error = NULL;
    if (core->target && core->target->examine_skipped) {
        say(doctor, VERDICT_NOTE, "core",
            "%s (%s) is running; to tell more it must be halted, so add --may-halt", core->name,
            core->type_name);
        return;
    }
    Target *target = board_target_ready(core, &error);
    Nanoseconds round_trip;
    if (!target || !time_round_trip(target, &round_trip, &error)) {
        bool expected = core->deferred || !core->target;
        say(doctor, expected ? VERDICT_NOTE : VERDICT_BAD, "core", "%s", error->message);
        return;
    }
    /* A GDB server is not asked for the state, but tells it. */
    g_autofree char *speed =
        adapter_has_wire(core->board->adapter)
            ? g_strdup_printf(", and answers in %.0f us", (double)round_trip / MICROSECOND)
            : NULL;
    say(doctor, VERDICT_GOOD, "core", "%s (%s) is %s%s", core->name, core->type_name,
        target_state_name(target->state), speed ?: "");
    if (!target->arch)
        return;
    if (target->state != TARGET_RUNNING) {
        say(doctor, VERDICT_NOTE, "core", "only a running core is sampled; add -c 'init; resume'");
        return;
    }

    g_auto(GStrv) methods = sampling_method_names();
    bool any = false;
    for (char **method = methods; *method && !session_ending(doctor->setup->session); method++)
        any |= try_method(doctor, target, g_intern_string(*method));
    if (!any)
        say(doctor, VERDICT_BAD, "core", "no method can sample %s", core->name);
}

static void examine(Doctor *doctor)
{
    describe_host(doctor);
    list_probes(doctor);
    g_autoptr(GError) error = NULL;
    if (!doctor->may_halt)
        board_spare_running_cores(session_board(doctor->setup->session));
    /* The user's own server may be running, and have the port. */
    bool configured = session_runf(doctor->setup->session, &error, "gdb_port disabled") &&
                      setup_run(doctor->setup, &error);
    const Board *board = session_board(doctor->setup->session);
    describe_link(doctor, board);
    if (!configured) {
        say(doctor, VERDICT_BAD, "init", "%s", error->message);
        return;
    }
    if (board->targets->len == 0)
        say(doctor, VERDICT_BAD, "core", "the config has no target");
    for (unsigned i = 0; i < board->targets->len; i++)
        check_core(doctor, board->targets->pdata[i]);
}

int doctor_main(int argc, char **argv)
{
    g_autoptr(Setup) setup = setup_new();
    Doctor doctor = {.setup = setup};
    const FlagSet sets[] = {{halt_options, &doctor.may_halt, NULL},
                            {trace_options, &doctor.may_trace, NULL},
                            setup_flags(setup),
                            {0}};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = invocation_parse(argc, argv, &synopsis, sets, &error);
    if (!words)
        return setup_conclude(setup, error);
    examine(&doctor);
    return doctor.any_bad ? EXIT_FAILURE : EXIT_SUCCESS;
}
