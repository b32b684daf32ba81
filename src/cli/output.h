/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Results on standard output. */
#pragma once

#include "cli/flags.h"
#include "command/profile_options.h"

/* -o, whose values stay borrowed from argv. */
FlagSet output_flags(GPtrArray *paths);

/* --range, which is `profile`'s START END. */
FlagSet range_flags(SaveOptions *save);

/* --only and --per: two sets. */
#define QUERY_FLAGS(query)                                                                         \
    {only_options, (query), NULL},                                                                 \
    {                                                                                              \
        per_options, (query), NULL                                                                 \
    }

/* --json. */
FlagSet json_flags(bool *json);

/* Unless the rows were chosen: a screenful for a terminal, and all of them for a program. */
TextStyle output_style(unsigned top, bool json);

/* Writes and flushes. A reader that has gone away gives G_FILE_ERROR_PIPE. */
bool output_text(const GString *text, GError **error);

/* Tells how to get names, if there are none. */
void advise_on_names(const Symbols *symbols);

/* Takes over the reference. */
bool output_json(json_t *json, GError **error);

/* `default_rows` limits text for which --top was not given, or is ROWS_NOT_CHOSEN. */
bool output_ranking(const Profile *profile, Symbols *symbols, const RankingOptions *ranking,
                    unsigned default_rows, bool json, GError **error);
