/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What startup.c, session.c, evaluate.c and wait.c share. */
#pragma once

#include "command/registry.h"
#include "command/session.h"

#define SESSION_KEY "session"

typedef struct {
    void *object;
    GDestroyNotify free_object;
} Adopted;

struct Session {
    Jim_Interp *interp;
    Registry *registry;
    Log *log;
    Board *board;
    Scripts *scripts;
    Profiling *profiling;
    GArray *adopted;

    Client console;
    Client *client;       /* whose command runs */
    Client *waiter;       /* whose wait serves the main loop, or NULL */
    GPtrArray *followers; /* Client */

    unsigned evaluations;   /* now in progress, one inside the other */
    Nanoseconds turn_start; /* of the outermost */
    Nanoseconds inner_wait; /* how long the command served within `waiter`'s wait has waited */

    /* Shared with signal handlers. */
    _Atomic bool idle, ending;
    _Atomic int exit_status;
};

/* Gives `client` the interpreter, with its own current target. Returns the one that had it. */
Client *session_switch_client(Session *session, Client *client);
