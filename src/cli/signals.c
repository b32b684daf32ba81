/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/signals.h"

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

static void die_of(int number)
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
        die_of(number);
    if (!caught && !is_meant_for_another(number, session)) {
        caught_at = clock_now();
        caught = number;
        if (session)
            session_shutdown(session, EXIT_FAILURE);
    }
    errno = saved_errno;
}

void signals_direct_to(Session *session)
{
    receiver = session;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) /* as under nohup */
        sigaction(SIGHUP, &action, NULL);
    /* A write that fails is an error like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void signals_reraise(void)
{
    fflush(NULL);
    if (caught)
        die_of(caught);
}
