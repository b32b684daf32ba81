/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/setup.h"

#include "cli/signals.h"
#include "command/scripts.h"
#include "format/file.h"

#include <stdlib.h>

#define DEFAULT_CONFIG "openocd.cfg"

static char *command_to_run_file(const Setup *setup, const char *path)
{
    Jim_Interp *interp = session_interp(setup->session);
    Jim_Obj *words[] = {Jim_NewStringObj(interp, "script", -1), Jim_NewStringObj(interp, path, -1)};
    Jim_Obj *list = Jim_NewListObj(interp, words, G_N_ELEMENTS(words));
    /* The value of a file's last command is of no interest. */
    char *command = g_strconcat(Jim_String(list), "; list", NULL);
    Jim_FreeNewObj(interp, list);
    return command;
}

static bool add_file(void *object, const OptionValue *value, G_GNUC_UNUSED GError **error)
{
    Setup *setup = object;
    g_ptr_array_add(setup->scripts, command_to_run_file(setup, value->text));
    g_ptr_array_insert(setup->files, 0, (char *)value->text);
    return true;
}

static bool add_command(void *object, const OptionValue *value, G_GNUC_UNUSED GError **error)
{
    Setup *setup = object;
    g_ptr_array_add(setup->scripts, g_strdup(value->text));
    return true;
}

static bool add_folder(void *object, const OptionValue *value, G_GNUC_UNUSED GError **error)
{
    const Setup *setup = object;
    scripts_prefer_folder(session_scripts(setup->session), value->text);
    return true;
}

static bool set_level(void *object, const OptionValue *value, GError **error)
{
    const Setup *setup = object;
    return log_set_level(session_log(setup->session), value->text ? value->text : "3", error);
}

static bool set_log_file(void *object, const OptionValue *value, G_GNUC_UNUSED GError **error)
{
    Setup *setup = object;
    setup->log_path = value->text;
    return true;
}

FlagSet setup_flags(Setup *setup)
{
    static const Option options[] = {
        {"-file", "FILE", add_file, NULL, "run a config file", 0},
        {"-command", "COMMAND", add_command, NULL, "run a command", 0},
        {"-search", "FOLDER", add_folder, NULL, "look for config files there first", 0},
        {"-debug", "[LEVEL]", set_level, NULL, "log from errors only (0) to everything (3)", 0},
        {"-log_output", "FILE", set_log_file, NULL, "write the log to a file", 0},
        {0},
    };
    return (FlagSet){options, setup, "fcsdl"};
}

static bool handle_noinit(Call *call, G_GNUC_UNUSED GError **error)
{
    Setup *setup = call->data;
    setup->skip_init = true;
    return true;
}

static const Command commands[] = {
    {"noinit", "", "Do not run init after the last -f or -c.", 0, 0, STAGE_CONFIG, handle_noinit,
     0},
    {0},
};

Setup *setup_new(void)
{
    Setup *setup = g_new0(Setup, 1);
    setup->session = session_new();
    setup->servers = servers_new(setup->session);
    setup->scripts = g_ptr_array_new_with_free_func(g_free);
    setup->files = g_ptr_array_new();
    g_ptr_array_add(setup->files, NULL);
    command_register(setup->session, commands, setup);
    signals_direct_to(setup->session);
    return setup;
}

void setup_free(Setup *setup)
{
    signals_direct_to(NULL);
    session_free(setup->session);
    g_ptr_array_unref(setup->scripts);
    g_ptr_array_unref(setup->files);
    g_free(setup);
}

static bool run_script(Session *session, const char *script, GError **error)
{
    if (session_ending(session))
        return true;
    g_autofree char *result = session_evaluate(session, session_console(session), script, error);
    if (result && *result) {
        g_autofree char *line =
            g_strconcat(result, g_str_has_suffix(result, "\n") ? "" : "\n", NULL);
        log_print(session_log(session), line);
    }
    return result != NULL;
}

bool setup_open_log(Setup *setup, GError **error)
{
    const char *path = g_steal_pointer(&setup->log_path);
    if (path && !file_check_not_input(path, (const char **)setup->files->pdata, error))
        return fail_within(error, "cannot write the log to %s: ", path);
    return !path || log_redirect(session_log(setup->session), path, error);
}

bool setup_run(Setup *setup, GError **error)
{
    Session *session = setup->session;
    if (!setup_open_log(setup, error))
        return false;
    if (setup->scripts->len == 0 && scripts_have(session_scripts(session), DEFAULT_CONFIG))
        g_ptr_array_add(setup->scripts, command_to_run_file(setup, DEFAULT_CONFIG));
    for (unsigned i = 0; i < setup->scripts->len; i++) {
        if (!run_script(session, setup->scripts->pdata[i], error))
            return false;
    }
    return setup->skip_init || run_script(session, "init", error);
}

int setup_conclude(Setup *setup, const GError *error)
{
    if (!error)
        return session_exit_status(setup->session);
    g_autofree char *line = session_describe_error(error);
    log_print_cause_of_exit(session_log(setup->session), line);
    return EXIT_FAILURE;
}
