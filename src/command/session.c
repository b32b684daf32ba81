/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/session_private.h"

#include "command/general.h"
#include "command/help.h"
#include "command/profile.h"
#include "command/scripts.h"
#include "command/semihosting.h"

#define SESSION_KEY "session"

typedef struct {
    void *object;
    GDestroyNotify free_object;
} Adopted;

/* What timers and the capture thread log during a wait belongs to the command that waits. */
static Client *addressee(const Session *session)
{
    return session->waiter && session->client == &session->console ? session->waiter
                                                                   : session->client;
}

static void pass_on_log(const char *text, void *context)
{
    Session *session = context;
    Client *client = addressee(session);
    if (client->captured)
        g_string_append(client->captured, text);
    else if (client->write)
        client->write(client, text);

    for (unsigned i = 0; i < session->followers->len; i++) {
        Client *follower = session->followers->pdata[i];
        if (follower != client)
            follower->write(follower, text);
    }
}

static void show_console_progress(Client *console, const char *line)
{
    log_progress(session_log(console->context), line);
}

static Jim_Interp *create_interp(Session *session)
{
    Jim_Interp *interp = Jim_CreateInterp();
    Jim_RegisterCoreCommands(interp);
    Jim_InitStaticExtensions(interp);
    Jim_SetAssocData(interp, SESSION_KEY, NULL, session);
    /* For `info nameofexecutable`. */
    Jim_SetVariableStrWithStr(interp, "jim::exe", BINDIR "/" PACKAGE_NAME);
    /* Jim then looks at `sigmask` after every command, which is how scripts are ended. */
    interp->signal_level = 1;
    return interp;
}

Session *session_new(void)
{
    Session *session = g_new0(Session, 1);
    session->console = (Client){.progress = show_console_progress, .context = session};
    session->client = &session->console;
    session->followers = g_ptr_array_new();
    session->adopted = g_array_new(false, false, sizeof(Adopted));
    session->log = log_new(pass_on_log, session);
    session->registry = registry_new();
    session->interp = create_interp(session);

    session->scripts = scripts_new(session);
    general_commands_register(session);
    help_commands_register(session);
    session->board = board_new(session->interp);
    session->profiling = profiling_new(session);
    semihosting_commands_register(session);
    return session;
}

void session_free(Session *session)
{
    /* Closing runs handlers, such as gdb-detach. They may wait briefly, but nobody is served. */
    session->ending = false;
    session->interp->sigmask = 0;
    session->waiter = &session->console;
    session->inner_wait = 0;
    general_run_pre_shutdown_commands(session);

    for (unsigned i = session->adopted->len; i-- > 0;) {
        Adopted adopted = g_array_index(session->adopted, Adopted, i);
        adopted.free_object(adopted.object);
    }
    board_free(session->board);
    g_clear_pointer(&session->registry, registry_free);
    Jim_FreeInterp(session->interp);
    log_free(session->log);
    g_array_unref(session->adopted);
    g_ptr_array_unref(session->followers);
    g_free(session);
}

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

static void switch_client(Session *session, Client *client)
{
    session->client->target = session->board->current;
    session->client = client;
    if (client->target)
        session->board->current = client->target;
}

Turn session_begin_turn(Session *session, Client *client)
{
    Turn previous = {session->client, session->interp->framePtr};
    switch_client(session, client);
    session->interp->framePtr = session->interp->topFramePtr;
    return previous;
}

void session_end_turn(Session *session, Turn previous)
{
    switch_client(session, previous.client);
    session->interp->framePtr = previous.frame;
}

void session_shutdown(Session *session, int exit_status)
{
    if (!session->ending)
        session->exit_status = exit_status;
    session->ending = true;
    session->interp->sigmask = 1;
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
