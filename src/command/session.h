/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The interpreter, its board, and the clients that take turns at it. Main thread only; the main
 * loop is GLib's default context.
 */
#pragma once

#include "base/clock.h"
#include "command/board.h"
#include "command/command.h"
#include "command/log.h"

#define WAIT_FOREVER INT64_MAX

typedef struct Scripts Scripts;
typedef struct Profiling Profiling;

/* Someone who gives commands. Its owner zeroes it, and fills in what it needs. */
typedef struct Client Client;
struct Client {
    /* Gets the log and `echo` while its command runs: lines that end in \n, safe for a terminal. */
    void (*write)(Client *client, const char *text);
    /* Shows a line that the next one replaces; "" removes it. */
    void (*progress)(Client *client, const char *line);
    /* Sets `interrupted` if its input says so. For scripts that never reach the main loop. */
    void (*check_input)(Client *client);
    void *context;

    BoardTarget *target; /* Board.current during its commands; NULL for the console's */
    bool interrupted;    /* set it to end the running command's waits; each new line clears it */
    bool leaving;        /* its command asked to close the connection */
    GString *captured;   /* where `capture` diverts its output */
};

/* With all commands registered. Board.initialized is the stage. */
Session *session_new(void);

/* Frees what it adopted, last first, then the board and the interpreter. */
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

Session *session_of(Jim_Interp *interp);
Jim_Interp *session_interp(const Session *session);
Board *session_board(const Session *session);
Log *session_log(const Session *session);
Scripts *session_scripts(const Session *session);
Profiling *session_profiling(const Session *session);

/* Whose command runs. Never NULL: config files, timers and their events have the console. */
Client *session_client(const Session *session);
Client *session_console(Session *session);

/* In between, the client gets the whole log, not only that of its own commands. */
void session_follow_log(Session *session, Client *client);
void session_unfollow_log(Session *session, Client *client);

/* Has `object` freed when the session ends, while the board is still there. */
void session_adopt(Session *session, void *object, GDestroyNotify free_object);

/*
 * Evaluates a client's script at global level, and returns its result, to be freed with g_free().
 * Results and errors are raw text: pass them through text_for_terminal() where they meet one.
 */
char *session_evaluate(Session *session, Client *client, const char *script, GError **error);

/*
 * Evaluates a handler at global level for the present client, and leaves its result in the
 * interpreter. An error reads `FILE:LINE: Error: TEXT` where the place is known.
 */
bool session_run(Session *session, Jim_Obj *script, GError **error);

/* The same for a script that is formatted from trusted words. */
bool session_runf(Session *session, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* An error as a line for the user: with "Error: " before it, unless it has that after a place. */
char *session_describe_error(const GError *error);

/* Serves the main loop until the session is ending. */
void session_serve(Session *session);

/* Whether it serves, and no command waits. Safe in a signal handler. */
bool session_idle(const Session *session);

/*
 * Serves the main loop, so timers and other clients, until `check` says done; it is asked at once
 * and then every few milliseconds. Fails with ERROR_TIMEOUT, or with ERROR_STATE when the client
 * is interrupted or the session is ending. Within another client's wait nobody is served, and
 * after a second of waiting in all it fails with ERROR_STATE as busy.
 */
bool session_wait(Session *session, Nanoseconds timeout, WaitCheck check, void *context,
                  GError **error);

/* Waits out the whole duration. */
bool session_sleep(Session *session, Nanoseconds duration, GError **error);

/* Refuses, as busy, a wait that could not last so long now. */
bool session_can_wait(const Session *session, Nanoseconds duration, GError **error);

/* Between the commands of a long script: fails if the client has just interrupted it. */
bool session_check_input(Session *session, GError **error);

/* Whether the present client was interrupted, or the session is ending. */
bool session_interrupted(const Session *session);

/*
 * Ends running scripts and waits, and then the program. The first status given counts. Safe in a
 * signal handler.
 */
void session_shutdown(Session *session, int exit_status);
bool session_ending(const Session *session);
int session_exit_status(const Session *session);
