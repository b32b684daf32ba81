/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/command.h"

#include "command/registry.h"
#include "command/session.h"

/* Fails with the usage of the command, if `name` has one, and of those below it. */
static bool fail_usage(Session *session, const CommandName *name, GError **error)
{
    g_autoptr(GString) text = g_string_new("usage:");
    g_autofree char *prefix = g_strconcat(name->name, " ", NULL);
    g_autoptr(GPtrArray) below = registry_list(session_registry(session), prefix);
    if (name->command) {
        g_string_append_printf(text, "%s%s", below->len ? "\n  " : " ", name->name);
        if (*name->command->usage)
            g_string_append_printf(text, " %s", name->command->usage);
    }
    for (unsigned i = 0; i < below->len; i++) {
        g_string_append(text, "\n  ");
        command_name_append_synopsis(below->pdata[i], text);
    }
    return fail(error, ERROR_INVALID, "%s", text->str);
}

bool call_fail_usage(const Call *call, GError **error)
{
    fail_usage(call->session, registry_add(session_registry(call->session), call->name), error);
    return fail_within(error, "wrong arguments to '%s'; ", call->name);
}

bool call_check_stage(const Call *call, Stage stage, GError **error)
{
    const Board *board = session_board(call->session);
    if (stage == STAGE_CONFIG && board->initialized)
        return fail(error, ERROR_STATE, "The '%s' command must be used before 'init'.", call->name);
    if (stage == STAGE_EXEC && !board->initialized && !board->initializing)
        return fail(error, ERROR_STATE, "The '%s' command must be used after 'init'.", call->name);
    return true;
}

static bool run(Call *call, const CommandName *name, GError **error)
{
    const Command *command = call->command;
    if (!command) {
        fail_usage(call->session, name, error);
        if (call->argc == 0)
            return fail_within(error, "'%s' needs a subcommand; ", name->name);
        return fail_within(error, "invalid subcommand \"%s %s\"; ", name->name, call->argv[0]);
    }
    if (call->argc < command->min_args || call->argc > command->max_args)
        return call_fail_usage(call, error);
    return session_check_input(call->session, error) &&
           call_check_stage(call, command->stage, error) && command->handler(call, error);
}

/* Leaves the result in the interpreter, and returns Jim's completion code. */
static int complete(const Call *call, const GError *error)
{
    Jim_Interp *interp = call->interp;
    const Client *client = session_client(call->session);
    if (error)
        g_string_append(call->printed, error->message);
    if (call->printed->len)
        Jim_SetResultString(interp, call->printed->str, call->printed->len);
    else if (!call->has_result)
        Jim_SetEmptyResult(interp);

    /* `catch` lets these two codes pass, so that no loop outlives a Ctrl-C or an `exit`. */
    if (session_ending(call->session))
        return JIM_SIGNAL;
    if (client->leaving)
        return JIM_EXIT;
    if (error && client->interrupted)
        return JIM_SIGNAL;
    return error ? JIM_ERR : call->completion;
}

static int dispatch(Jim_Interp *interp, int count, Jim_Obj *const *objects)
{
    Session *session = session_of(interp);
    if (!session_registry(session)) /* Jim runs `defer` scripts when all else is gone */
        return JIM_ERR;
    if (session_ending(session))
        return JIM_SIGNAL;
    unsigned argc = count - 1;
    g_autofree const char **argv = g_new0(const char *, argc + 1);
    for (unsigned i = 0; i < argc; i++)
        argv[i] = Jim_String(objects[i + 1]);

    unsigned used = 0;
    const CommandName *name =
        registry_resolve(session_registry(session), Jim_CmdPrivData(interp), argv, argc, &used);
    g_autoptr(GString) printed = g_string_new(NULL);
    Call call = {
        .session = session,
        .interp = interp,
        .command = name->command,
        .name = name->name,
        .data = name->data,
        .argc = argc - used,
        .argv = argv + used,
        .objects = objects + 1 + used,
        .printed = printed,
    };
    g_autoptr(GError) error = NULL;
    if (!run(&call, name, &error) && !error)
        error_set(&error, ERROR_INVALID, "'%s' failed", name->name);
    return complete(&call, error);
}

/* Tcl knows only the first word of a name: dispatch() does the rest. */
static CommandName *add_name(Session *session, const char *full_name)
{
    Registry *registry = session_registry(session);
    g_autofree char *first_word = g_strndup(full_name, strcspn(full_name, " "));
    Jim_CreateCommand(session_interp(session), first_word, dispatch,
                      registry_add(registry, first_word), NULL);
    return registry_add(registry, full_name);
}

void command_register_under(Session *session, const char *object, const Command *table, void *data)
{
    for (const Command *row = table; row->name; row++) {
        g_autofree char *full_name =
            object ? g_strconcat(object, " ", row->name, NULL) : g_strdup(row->name);
        CommandName *name = add_name(session, full_name);
        name->command = row;
        name->data = data;
        name->alias = NULL;
        name->of_object = object != NULL;
        g_free(name->usage);
        g_free(name->help);
        name->usage = row->help ? g_strdup(row->usage) : NULL;
        name->help = g_strdup(row->help);
    }
}

void command_register(Session *session, const Command *table, void *data)
{
    command_register_under(session, NULL, table, data);
}

void command_register_aliases(Session *session, const CommandAlias *aliases)
{
    for (const CommandAlias *alias = aliases; alias->name; alias++)
        add_name(session, alias->name)->alias = alias;
}

bool command_exists(Session *session, const char *name)
{
    Jim_Interp *interp = session_interp(session);
    Jim_Obj *word = Jim_NewStringObj(interp, name, -1);
    Jim_IncrRefCount(word);
    bool exists = Jim_GetCommand(interp, word, JIM_NONE) != NULL;
    Jim_DecrRefCount(interp, word);
    return exists;
}

void call_print(Call *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(call->printed, format, arguments);
    va_end(arguments);
    g_string_append_c(call->printed, '\n');
}

bool call_return(Call *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return call_return_object(call, Jim_NewStringObj(call->interp, text, -1));
}

bool call_return_object(Call *call, Jim_Obj *value)
{
    Jim_SetResult(call->interp, value);
    call->has_result = true;
    return true;
}

bool call_pass_on(Call *call, int completion)
{
    call->completion = completion;
    call->has_result = true;
    return true;
}
