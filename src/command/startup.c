/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting a session together from all groups of commands, and taking it apart. */
#include "command/general.h"
#include "command/hardware/scripting.h"
#include "command/help.h"
#include "command/interp.h"
#include "command/profile.h"
#include "command/scripts.h"
#include "command/semihosting.h"
#include "command/session_private.h"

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

static bool must_stop(Jim_Interp *interp)
{
    Session *session = session_of(interp);
    return session->ending || !session_check_input(session, NULL);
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
    session->interp = interp_new(must_stop);
    Jim_SetAssocData(session->interp, SESSION_KEY, NULL, session);

    session->scripts = scripts_new(session);
    general_commands_register(session);
    help_commands_register(session);
    session->board = scripted_board_new(session);
    hardware_commands_register(session);
    session->profiling = profiling_new(session);
    semihosting_commands_register(session);
    return session;
}

void session_free(Session *session)
{
    /* Closing runs handlers, such as gdb-detach. They may wait briefly, but nobody is served. */
    session->ending = false;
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
