/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/session_private.h"

Session *session_of(Jim_Interp *interp)
{
    return Jim_GetAssocData(interp, SESSION_KEY);
}

Jim_Interp *session_interp(const Session *session)
{
    return session->interp;
}

Board *session_board(const Session *session)
{
    return session->board;
}

Log *session_log(const Session *session)
{
    return session->log;
}

Scripts *session_scripts(const Session *session)
{
    return session->scripts;
}

Profiling *session_profiling(const Session *session)
{
    return session->profiling;
}

Registry *session_registry(const Session *session)
{
    return session->registry;
}

Client *session_client(const Session *session)
{
    return session->client;
}

Client *session_console(Session *session)
{
    return &session->console;
}

void session_adopt(Session *session, void *object, GDestroyNotify free_object)
{
    Adopted adopted = {object, free_object};
    g_array_append_val(session->adopted, adopted);
}

void session_follow_log(Session *session, Client *client)
{
    g_ptr_array_add(session->followers, client);
}

void session_unfollow_log(Session *session, Client *client)
{
    g_ptr_array_remove(session->followers, client);
}

Client *session_switch_client(Session *session, Client *client)
{
    Client *previous = session->client;
    session->client->target = session->board->current;
    session->client = client;
    if (client->target)
        session->board->current = client->target;
    return previous;
}

void session_shutdown(Session *session, int exit_status)
{
    if (!session->ending)
        session->exit_status = exit_status;
    session->ending = true;
    g_main_context_wakeup(NULL);
}

bool session_ending(const Session *session)
{
    return session->ending;
}

int session_exit_status(const Session *session)
{
    return session->exit_status;
}
