/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A session as OpenOCD's flags describe it: -f, -c, -s, -d and -l. */
#pragma once

#include "cli/flags.h"
#include "server/servers.h"

typedef struct {
    Session *session;
    Servers *servers;     /* their commands exist, so that any config loads; no port is open yet */
    GPtrArray *scripts;   /* from -f and -c, in order */
    GPtrArray *files;     /* from -f, borrowed from argv; ends with NULL */
    const char *log_path; /* from -l, which takes effect once all inputs are known */
    bool skip_init;       /* `noinit` has run */
} Setup;

/* From here on, signals end the session: see signals.h. */
Setup *setup_new(void);

/* Ends the session. */
void setup_free(Setup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Setup, setup_free)

FlagSet setup_flags(Setup *setup);

/* Follows -l. Only a caller that logs before setup_run() needs this. */
bool setup_open_log(Setup *setup, GError **error);

/*
 * Runs -f and -c, or else openocd.cfg if there is one, and then `init`. Stops at the first error,
 * or with success once the session is ending.
 */
bool setup_run(Setup *setup, GError **error);

/* Logs `error`, if there is one, and returns the program's exit status. */
int setup_conclude(Setup *setup, const GError *error);
