/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running scripts, and saying where they failed. */
#include "command/scripts.h"
#include "command/session_private.h"

#define MAX_CALLERS_SHOWN 8

/* Jim's stack trace is a flat list of these, innermost first. */
enum {
    FRAME_PROCEDURE,
    FRAME_FILE,
    FRAME_LINE,
    FRAME_SIZE
};

/* Its messages begin with a place and "Error: ". */
#define PLACED_ERROR g_quark_from_static_string("ocdprof-placed-error")

static GPtrArray *places_of_error(Jim_Interp *interp)
{
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    int length = interp->errorFlag ? Jim_ListLength(interp, interp->stackTrace) : 0;
    for (int i = 0; i + FRAME_SIZE <= length && places->len <= MAX_CALLERS_SHOWN; i += FRAME_SIZE) {
        const char *file = Jim_String(Jim_ListGetIndex(interp, interp->stackTrace, i + FRAME_FILE));
        const char *line = Jim_String(Jim_ListGetIndex(interp, interp->stackTrace, i + FRAME_LINE));
        g_autofree char *place = g_strdup_printf("%s:%s", file, line);
        if (*file && !g_ptr_array_find_with_equal_func(places, place, g_str_equal, NULL))
            g_ptr_array_add(places, g_steal_pointer(&place));
    }
    return places;
}

static bool fail_as_script_did(Jim_Interp *interp, GError **error)
{
    const char *message = Jim_String(Jim_GetResult(interp));
    g_autoptr(GPtrArray) places = places_of_error(interp);
    interp->errorFlag = 0;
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
        return session->ending || fail_as_script_did(session->interp, error);
    case JIM_ERR:
        return fail_as_script_did(session->interp, error);
    default:
        return fail(error, ERROR_INVALID, "'%s' is out of place here", Jim_ReturnCode(completion));
    }
}

static bool run_for(Session *session, Client *client, Jim_Obj *script, GError **error)
{
    Jim_Interp *interp = session->interp;
    if (session->evaluations++ == 0)
        session->turn_start = clock_now();
    Turn previous = session_begin_turn(session, client);

    interp->errorFlag = 0;
    int completion = script_finish_return(interp, Jim_EvalObj(interp, script));
    fflush(stdout); /* `puts` keeps its place among the log lines */

    session_end_turn(session, previous);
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
