/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the subcommands that sample a board have in common. */
#pragma once

#include "cli/invocation.h"
#include "cli/setup.h"
#include "command/profile.h"

typedef struct {
    Setup *setup;
    Profiling *profiling;
    ProfileSettings settings; /* the config's `profile configure`, overruled by the flags */
    RankingOptions ranking;
    Symbols *symbols;

    /* Private. */
    int argc;
    char **argv;
    GArray *flag_sets;
} Live;

void live_clear(Live *live);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Live, live_clear)

/*
 * Takes the server's flags, -t, the options of a capture and of a ranking, and `own` ones, whose
 * objects may lie in live->settings. Returns false without an error after --help.
 */
bool live_parse(Live *live, int argc, char **argv, const Synopsis *synopsis, const FlagSet *own,
                GError **error);

/*
 * Then runs the config and reads the ELF files. `duration` is the default of -t. Returns false
 * without an error if the config ends the session.
 */
bool live_open(Live *live, Nanoseconds duration, GError **error);
