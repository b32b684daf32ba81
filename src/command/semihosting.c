/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/semihosting.h"

#include "board/polling.h"
#include "command/arguments.h"
#include "command/profile.h"
#include "target/semihosting/semihosting.h"

/* What is kept for each target. */
typedef struct {
    Session *session;
    Semihosting *semihosting;
    unsigned debuggers;
    bool resumable_exit;
    unsigned poll_source, exit_source;
} Host;

typedef struct {
    Session *session;
    GHashTable *hosts; /* BoardTarget to Host */
} Hosts;

static gboolean poll_again(void *context)
{
    Host *host = context;
    host->poll_source = 0;
    target_poll(host->semihosting->target, NULL); /* regular polling reports failures */
    return G_SOURCE_REMOVE;
}

/* Requests come in runs, often one for each character, so the next is probably there already. */
static void on_request_served(void *context)
{
    Host *host = context;
    if (!host->poll_source)
        host->poll_source = g_idle_add_full(G_PRIORITY_DEFAULT, poll_again, host, NULL);
}

/* From the main loop, since the poll that finds the exit is no place to end a capture. */
static gboolean end_capture(void *context)
{
    Host *host = context;
    host->exit_source = 0;
    /* A script may have gone on to its next run meanwhile. */
    bool still_halted = host->semihosting->target->state == TARGET_HALTED;
    g_autoptr(GError) error = NULL;
    if (still_halted && !session_runf(host->session, &error, "profile stop"))
        g_critical("%s", error->message);
    return G_SOURCE_REMOVE;
}

static void on_firmware_exit(int status, void *context)
{
    Host *host = context;
    if (status == 0)
        g_message("semihosting: *** application exited normally ***");
    else
        g_message("semihosting: *** application exited with %d ***", status);
    if (host->resumable_exit || host->exit_source)
        return;
    if (profiler_active(profiling_profiler(session_profiling(host->session))))
        host->exit_source = g_idle_add_full(G_PRIORITY_DEFAULT, end_capture, host, NULL);
    else if (host->debuggers == 0)
        session_shutdown(host->session, status);
}

/* The core stands still from each request until the next poll. */
static bool set_enabled(Host *host, bool enabled, GError **error)
{
    Board *board = session_board(host->session);
    bool was_enabled = semihosting_enabled(host->semihosting);
    if (enabled && !semihosting_enable(host->semihosting, error))
        return false;
    if (enabled && !was_enabled)
        board_hold_fast_polling(board);
    if (!enabled && was_enabled) {
        semihosting_disable(host->semihosting);
        board_release_fast_polling(board);
    }
    return true;
}

static void host_free(void *pointer)
{
    Host *host = pointer;
    set_enabled(host, false, NULL);
    g_clear_handle_id(&host->poll_source, g_source_remove);
    g_clear_handle_id(&host->exit_source, g_source_remove);
    semihosting_free(host->semihosting);
    g_free(host);
}

static Host *get_host(const Hosts *hosts, BoardTarget *target)
{
    static const SemihostingListener listener = {on_request_served, on_firmware_exit};
    Host *host = g_hash_table_lookup(hosts->hosts, target);
    if (host)
        return host;
    host = g_new0(Host, 1);
    host->session = hosts->session;
    host->semihosting = semihosting_new(target->target, &listener, host);
    g_hash_table_insert(hosts->hosts, target, host);
    return host;
}

static Host *host_of(const Call *call, GError **error)
{
    BoardTarget *target = board_call_target(call, error);
    return target && board_target_ready(target, error) ? get_host(call->data, target) : NULL;
}

static const char *enabled_word(bool enabled)
{
    return enabled ? "enabled" : "disabled";
}

static bool handle_enable(Call *call, GError **error)
{
    Host *host = host_of(call, error);
    if (!host)
        return false;
    bool enabled = semihosting_enabled(host->semihosting);
    if (!arg_switch(call, 0, call->name, &enabled, error) || !set_enabled(host, enabled, error))
        return false;
    call_print(call, "semihosting is %s", enabled_word(enabled));
    return true;
}

static bool handle_folder(Call *call, GError **error)
{
    Host *host = host_of(call, error);
    if (!host)
        return false;
    if (call->argc > 0 && !g_file_test(call->argv[0], G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_INVALID, "'%s' is not a folder", call->argv[0]);
    if (call->argc > 0)
        host_files_set_folder(host->semihosting->files, call->argv[0]);
    call_print(call, "semihosting base dir: %s", host_files_folder(host->semihosting->files));
    return true;
}

static bool handle_command_line(Call *call, GError **error)
{
    Host *host = host_of(call, error);
    if (!host)
        return false;
    g_free(host->semihosting->command_line);
    host->semihosting->command_line = g_strjoinv(" ", (char **)call->argv);
    call_print(call, "semihosting command line is [%s]", host->semihosting->command_line);
    return true;
}

static bool handle_resumable_exit(Call *call, GError **error)
{
    Host *host = host_of(call, error);
    if (!host || !arg_switch(call, 0, call->name, &host->resumable_exit, error))
        return false;
    call_print(call, "semihosting resumable exit is %s", enabled_word(host->resumable_exit));
    return true;
}

static bool handle_diversion(Call *call, GError **error)
{
    return call->argc == 0 || g_str_equal(call->argv[0], "disable") ||
           fail(error, ERROR_UNSUPPORTED,
                "'%s %s' is not supported: firmware uses this program's own console and files",
                call->name, call->argv[0]);
}

static const Command commands[] = {
    {"arm semihosting", "[enable|disable]",
     "Show or set whether firmware may use the host's console, files and clock.", 0, 1, STAGE_EXEC,
     handle_enable, 0},
    {"arm semihosting_basedir", "[FOLDER]",
     "Show or set the folder that holds all the files that firmware may use. The default is the "
     "working folder.",
     0, 1, STAGE_EXEC, handle_folder, 0},
    {"arm semihosting_cmdline", "[WORD...]", "Set the firmware's command line.", 0, ANY_COUNT,
     STAGE_EXEC, handle_command_line, 0},
    {"arm semihosting_resexit", "[enable|disable]",
     "Show or set whether the firmware's exit does no more than halt the core.", 0, 1, STAGE_EXEC,
     handle_resumable_exit, 0},
    {"arm semihosting_fileio", "[disable]", "Semihosting through GDB is not supported.", 0, 1,
     STAGE_EXEC, handle_diversion, 0},
    {"arm semihosting_redirect", "[disable]", "Semihosting through a TCP port is not supported.", 0,
     ANY_COUNT, STAGE_EXEC, handle_diversion, 0},
    {0},
};

static void on_event(BoardTarget *target, const char *event, void *hosts)
{
    if (!target->target)
        return;
    Host *host = get_host(hosts, target);
    if (g_str_equal(event, "gdb-attach"))
        host->debuggers++;
    if (g_str_equal(event, "gdb-detach") && host->debuggers > 0)
        host->debuggers--;
    if (g_str_equal(event, "reset-start"))
        semihosting_restart(host->semihosting);
}

static const BoardObserver observer = {.event = on_event};

static void hosts_free(void *pointer)
{
    Hosts *hosts = pointer;
    board_remove_observer(session_board(hosts->session), &observer, hosts);
    g_hash_table_unref(hosts->hosts);
    g_free(hosts);
}

void semihosting_commands_register(Session *session)
{
    Hosts *hosts = g_new(Hosts, 1);
    *hosts = (Hosts){session, g_hash_table_new_full(NULL, NULL, NULL, host_free)};
    board_add_target_commands(session_board(session), commands, hosts);
    board_add_observer(session_board(session), &observer, hosts);
    session_adopt(session, hosts, hosts_free);
}
