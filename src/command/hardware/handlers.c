/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/hardware/handlers.h"

#include "command/arguments.h"

struct Handlers {
    Session *session;
    const char *const *events;
    Jim_Obj *scripts[]; /* one for each event; as objects they know their file and line */
};

Handlers *handlers_new(Session *session, const char *const *events)
{
    size_t count = g_strv_length((char **)events);
    Handlers *handlers = g_malloc0(sizeof(Handlers) + count * sizeof(Jim_Obj *));
    handlers->session = session;
    handlers->events = events;
    return handlers;
}

static void replace(Handlers *handlers, unsigned index, Jim_Obj *script)
{
    if (script)
        Jim_IncrRefCount(script);
    if (handlers->scripts[index])
        Jim_DecrRefCount(session_interp(handlers->session), handlers->scripts[index]);
    handlers->scripts[index] = script;
}

void handlers_free(Handlers *handlers)
{
    for (unsigned i = 0; handlers->events[i]; i++)
        replace(handlers, i, NULL);
    g_free(handlers);
}

static bool find(const Handlers *handlers, const char *event, unsigned *index, GError **error)
{
    return parse_choice(event, "the event", handlers->events, index, error);
}

bool handlers_check_name(const Handlers *handlers, const char *event, GError **error)
{
    unsigned index;
    return find(handlers, event, &index, error);
}

bool handlers_set(Handlers *handlers, Jim_Obj *const *words, GError **error)
{
    unsigned index;
    if (!find(handlers, Jim_String(words[0]), &index, error))
        return false;
    replace(handlers, index, Jim_Length(words[1]) ? words[1] : NULL);
    return true;
}

Jim_Obj *handlers_get(const Handlers *handlers, const char *event)
{
    unsigned index;
    return find(handlers, event, &index, NULL) ? handlers->scripts[index] : NULL;
}

bool handlers_run(const Handlers *handlers, const char *event, const char *owner)
{
    Jim_Obj *script = handlers_get(handlers, event);
    g_autoptr(GError) error = NULL;
    if (!script || session_run(handlers->session, script, &error))
        return true;
    g_autofree char *cause = session_describe_error(error);
    g_autofree char *text =
        g_strdup_printf("Error executing event %s on %s:\n%s", event, owner, cause);
    log_print(session_log(handlers->session), text);
    return false;
}

bool handlers_asked_for(const Call *call, unsigned first)
{
    return call->argc == first + 2 && g_str_equal(call->argv[first], "-event");
}

bool handlers_query(const Handlers *handlers, Call *call, GError **error)
{
    unsigned index;
    if (!find(handlers, call->argv[call->argc - 1], &index, error))
        return false;
    return !handlers->scripts[index] || call_return_object(call, handlers->scripts[index]);
}

void handlers_list(const Handlers *handlers, Call *call)
{
    call_print(call, "%-25s | Body", "Event");
    call_print(call, "------------------------- | ----------------------------------------");
    for (unsigned i = 0; handlers->events[i]; i++) {
        if (handlers->scripts[i])
            call_print(call, "%-25s | %s", handlers->events[i], Jim_String(handlers->scripts[i]));
    }
    call_print(call, "***END***");
}
