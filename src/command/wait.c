/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Serving the main loop: when idle, and inside a command that waits. */
#include "command/session_private.h"

#define CHECK_INTERVAL_MS 2

/* How long a command may wait, in all, inside another's wait. Nobody is served meanwhile. */
#define MAX_INNER_WAIT SECOND

/*
 * A command keeps the interpreter to itself for this long. So a quick `halt` or `reset` is not
 * interleaved with others' commands, and does not make their long waits fail as busy.
 */
#define UNDISTURBED_TIME (50 * MILLISECOND)

void session_serve(Session *session)
{
    session->idle = true;
    while (!session->ending)
        g_main_context_iteration(NULL, true);
    session->idle = false;
}

bool session_idle(const Session *session)
{
    return session->idle;
}

bool session_interrupted(const Session *session)
{
    return session->ending || session->client->interrupted;
}

static bool is_undisturbed(const Session *session)
{
    return session->evaluations && clock_now() - session->turn_start < UNDISTURBED_TIME;
}

bool session_check_input(Session *session, GError **error)
{
    Client *client = session->client;
    if (!client->check_input || client->interrupted || is_undisturbed(session))
        return true;
    client->check_input(client);
    return !client->interrupted || fail(error, ERROR_STATE, "interrupted");
}

bool session_can_wait(const Session *session, Nanoseconds duration, GError **error)
{
    if (session_interrupted(session))
        return fail(error, ERROR_STATE, "interrupted");
    if (session->waiter && duration > MAX_INNER_WAIT - session->inner_wait)
        return fail(error, ERROR_STATE, "busy: another command is waiting; try again after it");
    return true;
}

static gboolean note_time_is_up(void *time_is_up)
{
    *(bool *)time_is_up = true;
    return G_SOURCE_REMOVE;
}

static void serve_for(Session *session, unsigned milliseconds)
{
    session->waiter = session->client;
    Client *previous = session_switch_client(session, &session->console);

    bool time_is_up = false;
    g_timeout_add(milliseconds, note_time_is_up, &time_is_up);
    while (!time_is_up) {
        session->inner_wait = 0;
        g_main_context_iteration(NULL, true);
    }

    session_switch_client(session, previous);
    session->waiter = NULL;
}

/* A wait without a limit is no quick command, and a capture needs the main loop from its start. */
static void pass_time(Session *session, Nanoseconds at_most, bool unlimited)
{
    if (!session->waiter && (unlimited || !is_undisturbed(session))) {
        serve_for(session, CHECK_INTERVAL_MS);
        return;
    }
    Nanoseconds step = MIN(at_most, CHECK_INTERVAL_MS * MILLISECOND);
    clock_sleep(step);
    session->inner_wait += step;
}

static bool wait_until(Session *session, Nanoseconds timeout, WaitCheck check, void *context,
                       GError **error)
{
    Nanoseconds start = clock_now();
    for (;;) {
        /* Taken first, so that a timeout rests on a check that began after it. */
        Nanoseconds waited = clock_now() - start;
        bool done = !check && waited >= timeout;
        if (check && !check(context, &done, error))
            return false;
        if (done)
            return true;
        if (waited >= timeout)
            return fail(error, ERROR_TIMEOUT, "timed out");
        if (!session_can_wait(session, 0, error))
            return false;
        pass_time(session, timeout - waited, timeout == WAIT_FOREVER);
    }
}

bool session_wait(Session *session, Nanoseconds timeout, WaitCheck check, void *context,
                  GError **error)
{
    bool was_idle = session->idle;
    session->idle = false;
    bool done = wait_until(session, timeout, check, context, error);
    session->idle = was_idle;
    return done;
}

bool session_sleep(Session *session, Nanoseconds duration, GError **error)
{
    return session_can_wait(session, duration, error) &&
           session_wait(session, duration, NULL, NULL, error);
}
