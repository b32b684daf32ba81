/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/signals.h"

#include "command/board.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A later signal than this ends the process at once. timeout(1) sends two in a row. */
#define PATIENCE (2 * SECOND)

/* A handler has no other way to its context. */
static Session *_Atomic receiver;
static _Atomic int caught;
static _Atomic Nanoseconds caught_at;
static _Atomic bool suspension_wanted;
static unsigned suspension_source;

static void act_by_default(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

/* A server that a front end has started gets the Ctrl-C that the user means for GDB. */
static bool is_meant_for_another(int number, const Session *session)
{
    return number == SIGINT && session && session_idle(session) && tcgetpgrp(STDIN_FILENO) < 0;
}

static void on_signal(int number)
{
    int saved_errno = errno;
    Session *session = receiver;
    if (caught && clock_now() - caught_at > PATIENCE)
        act_by_default(number);
    if (!caught && !is_meant_for_another(number, session)) {
        caught_at = clock_now();
        caught = number;
        if (session)
            session_shutdown(session, EXIT_FAILURE);
    }
    errno = saved_errno;
}

static void on_suspend_signal(int number);

/* One that is ignored stays so, as under nohup. */
static void catch_unless_ignored(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_NODEFER}, before;
    sigaction(number, NULL, &before);
    if (before.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

/* Returns when the process is continued. */
static void suspend(void)
{
    suspension_wanted = false;
    act_by_default(SIGTSTP);
    catch_unless_ignored(SIGTSTP, on_suspend_signal);
}

/* A second Ctrl-Z does not wait for a main loop that is busy. */
static void on_suspend_signal(G_GNUC_UNUSED int number)
{
    int saved_errno = errno;
    if (!receiver || suspension_wanted) {
        suspend();
    } else {
        suspension_wanted = true;
        g_main_context_wakeup(NULL);
    }
    errno = saved_errno;
}

static gboolean is_suspension_wanted(G_GNUC_UNUSED GSource *source, G_GNUC_UNUSED int *timeout)
{
    return suspension_wanted;
}

/* While the main loop holds the link, no core is halted for a sample. */
static gboolean suspend_between_bursts(G_GNUC_UNUSED GSource *source,
                                       G_GNUC_UNUSED GSourceFunc callback, G_GNUC_UNUSED void *data)
{
    const Adapter *adapter = session_board(receiver)->adapter;
    G_GNUC_UNUSED g_autoptr(LinkHold) hold = adapter ? link_lock_take(adapter->lock) : NULL;
    if (suspension_wanted)
        suspend();
    return G_SOURCE_CONTINUE;
}

void signals_direct_to(Session *session)
{
    static GSourceFuncs functions = {.prepare = is_suspension_wanted,
                                     .dispatch = suspend_between_bursts};
    receiver = session;
    g_clear_handle_id(&suspension_source, g_source_remove);
    if (session) {
        g_autoptr(GSource) source = g_source_new(&functions, sizeof *source);
        suspension_source = g_source_attach(source, NULL);
    }
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    catch_unless_ignored(SIGHUP, on_signal);
    catch_unless_ignored(SIGQUIT, on_signal);
    catch_unless_ignored(SIGTSTP, on_suspend_signal);
    /* A write that fails is an error like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void signals_reraise(void)
{
    fflush(NULL);
    if (caught)
        act_by_default(caught);
}
