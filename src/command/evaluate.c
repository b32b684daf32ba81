/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running scripts, and saying where they failed. */
#include "command/interp.h"
#include "command/scripts.h"
#include "command/session_private.h"

#include <stdio.h>

#define MAX_CALLERS_SHOWN 8

/* Its messages begin with a place and "Error: ". */
#define PLACED_ERROR g_quark_from_static_string("ocdprof-placed-error")

static bool fail_as_script_did(Jim_Interp *interp, GError **error)
{
    g_autofree char *message = g_strdup(Jim_String(Jim_GetResult(interp)));
    g_autoptr(GPtrArray) places = interp_error_places(interp, 1 + MAX_CALLERS_SHOWN);
    if (places->len == 0)
        return fail(error, ERROR_INVALID, "%s", message);

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: Error: %s", (char *)places->pdata[0], message);
    for (unsigned i = 1; i < places->len; i++)
        g_string_append_printf(text, "\n  called from %s", (char *)places->pdata[i]);
    g_set_error_literal(error, PLACED_ERROR, 0, text->str);
    return false;
}

char *session_describe_error(const GError *error)
{
    return g_strconcat(error->domain == PLACED_ERROR ? "" : "Error: ", error->message, "\n", NULL);
}

static bool check_completion(Session *session, int completion, GError **error)
{
    switch (completion) {
    case JIM_OK:
    case JIM_EXIT:
        return true;
    case JIM_SIGNAL:
        return session->ending ||
               fail(error, ERROR_INVALID, "%s", Jim_String(Jim_GetResult(session->interp)));
    case JIM_ERR:
        return fail_as_script_did(session->interp, error);
    default:
        return fail(error, ERROR_INVALID, "'%s' is out of place here", Jim_ReturnCode(completion));
    }
}

static bool run_for(Session *session, Client *client, Jim_Obj *script, GError **error)
{
    if (session->evaluations++ == 0)
        session->turn_start = clock_now();
    Client *previous = session_switch_client(session, client);

    int completion = interp_run_global(session->interp, script);
    fflush(stdout); /* `puts` keeps its place among the log lines */

    session_switch_client(session, previous);
    session->evaluations--;
    return check_completion(session, completion, error);
}

bool session_run(Session *session, Jim_Obj *script, GError **error)
{
    return run_for(session, session->client, script, error);
}

bool session_runf(Session *session, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *script = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return session_run(session, Jim_NewStringObj(session->interp, script, -1), error);
}

char *session_evaluate(Session *session, Client *client, const char *script, GError **error)
{
    Jim_Interp *interp = session->interp;
    g_autofree char *text = g_strdup(script);
    if (!script_prepare(text, error))
        return NULL;
    client->interrupted = client->leaving = false;
    bool succeeded = run_for(session, client, Jim_NewStringObj(interp, text, -1), error);
    client->interrupted = false;
    return succeeded ? g_strdup(Jim_String(Jim_GetResult(interp))) : NULL;
}
