/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/general.h"

#include "command/arguments.h"

#include <stdlib.h>

#define MAX_EXIT_STATUS 255

/* Jim recurses once for each operator of a chain such as 1+1+1. */
#define MAX_EXPRESSION_KIB 32

static bool handle_echo(Call *call, GError **error)
{
    bool bare = call->argc == 2;
    if (bare && !g_str_equal(call->argv[0], "-n"))
        return call_fail_usage(call, error);
    g_autofree char *text = g_strconcat(call->argv[call->argc - 1], bare ? "" : "\n", NULL);
    log_print(session_log(call->session), text);
    return true;
}

static bool handle_capture(Call *call, G_GNUC_UNUSED GError **error)
{
    Client *client = session_client(call->session);
    GString *outer = client->captured;
    g_autoptr(GString) output = g_string_new(NULL);
    client->captured = output;
    int completion = Jim_EvalObj(call->interp, call->objects[0]);
    client->captured = outer;
    call_return(call, "%s%s", output->str, Jim_String(Jim_GetResult(call->interp)));
    return call_pass_on(call, completion);
}

/* Jim's own takes a single word, but older config files write `expr 1 + 2`. */
static bool handle_expr(Call *call, GError **error)
{
    Jim_Interp *interp = call->interp;
    Jim_Obj *expression =
        call->argc == 1 ? call->objects[0] : Jim_ConcatObj(interp, call->argc, call->objects);
    Jim_IncrRefCount(expression);
    bool fits = Jim_Length(expression) <= MAX_EXPRESSION_KIB << 10;
    int completion = fits ? Jim_EvalExpression(interp, expression) : JIM_ERR;
    Jim_DecrRefCount(interp, expression);
    if (!fits)
        return fail(error, ERROR_INVALID, "the expression is longer than %d KiB",
                    MAX_EXPRESSION_KIB);
    return call_pass_on(call, completion);
}

static bool handle_sleep(Call *call, GError **error)
{
    unsigned milliseconds = 0;
    if (call->argc == 2 && !g_str_equal(call->argv[1], "busy"))
        return call_fail_usage(call, error);
    return arg_unsigned(call, 0, "the time in milliseconds", 0, UINT_MAX, &milliseconds, error) &&
           session_sleep(call->session, milliseconds * MILLISECOND, error);
}

static bool handle_ms(Call *call, G_GNUC_UNUSED GError **error)
{
    int64_t now = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    return call_return_object(call, Jim_NewIntObj(call->interp, now));
}

static bool handle_shutdown(Call *call, GError **error)
{
    unsigned status = EXIT_SUCCESS;
    if (call->argc == 1 && g_str_equal(call->argv[0], "error"))
        status = EXIT_FAILURE;
    else if (!arg_unsigned(call, 0, "the exit status", 0, MAX_EXIT_STATUS, &status, error))
        return false;
    log_print(session_log(call->session), "shutdown command invoked\n");
    session_shutdown(call->session, status);
    return true;
}

static bool handle_exit(Call *call, GError **error)
{
    Client *client = session_client(call->session);
    if (client == session_console(call->session))
        return handle_shutdown(call, error);
    client->leaving = true;
    return true;
}

static bool handle_debug_level(Call *call, GError **error)
{
    Log *log = session_log(call->session);
    if (call->argc == 1)
        return log_set_level(log, call->argv[0], error);
    call_print(call, "debug_level: %d", log_level(log));
    return true;
}

static bool handle_log_output(Call *call, GError **error)
{
    bool to_file = call->argc == 1 && !g_str_equal(call->argv[0], "default");
    return log_redirect(session_log(call->session), to_file ? call->argv[0] : NULL, error);
}

static bool handle_version(Call *call, G_GNUC_UNUSED GError **error)
{
    return call_return(call, VERSION_LINE);
}

static const Command commands[] = {
    {"capture", "SCRIPT", "Run a script, and return what it logs and echoes, then its result.", 1,
     1, STAGE_ANY, handle_capture, 0},
    {"debug_level", "[LEVEL]",
     "Show or set how much is logged: 0 errors, 1 warnings, 2 information, 3 debugging.", 0, 1,
     STAGE_ANY, handle_debug_level, 0},
    {"echo", "[-n] TEXT", "Write a line to the log; with -n, without the newline.", 1, 2, STAGE_ANY,
     handle_echo, 0},
    {"exit", "[STATUS]", "Close this connection. In a config file or -c, the same as shutdown.", 0,
     1, STAGE_ANY, handle_exit, 0},
    {"expr", "EXPRESSION...", NULL, 1, ANY_COUNT, STAGE_ANY, handle_expr, 0},
    {"log_output", "[FILE|default]", "Send the log to a file, or back to standard error.", 0, 1,
     STAGE_ANY, handle_log_output, 0},
    {"ms", "", "Return the time in milliseconds, for measuring intervals.", 0, 0, STAGE_ANY,
     handle_ms, 0},
    {"shutdown", "[error|STATUS]", "End the program, with exit status 0, 1 or the one given.", 0, 1,
     STAGE_ANY, handle_shutdown, 0},
    {"sleep", "MILLISECONDS [busy]", "Wait. Other clients are served meanwhile.", 1, 2, STAGE_ANY,
     handle_sleep, 0},
    {"version", "", "Return the program's name and version.", 0, 0, STAGE_ANY, handle_version, 0},
    {0},
};

void general_run_pre_shutdown_commands(Session *session)
{
    g_autoptr(GError) error = NULL;
    if (!session_runf(session, &error, "foreach script $pre_shutdown_commands {eval $script}"))
        g_warning("pre_shutdown_commands: %s", error->message);
}

void general_commands_register(Session *session)
{
    command_register(session, commands, NULL);
    Jim_SetVariableStrWithStr(session_interp(session), "pre_shutdown_commands", "");
}
