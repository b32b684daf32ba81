/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Results on standard output. */
#pragma once

#include "cli/flags.h"
#include "command/profile_options.h"

/* For RankingOptions.top, until --top is given. */
#define ROWS_NOT_CHOSEN UINT_MAX

/* -o, whose values stay borrowed from argv. */
FlagSet output_flags(GPtrArray *paths);

/* --range, which is `profile`'s START END. */
FlagSet range_flags(SaveOptions *save);

/* --json. */
FlagSet json_flags(bool *json);

/* Unless the rows were chosen: a screenful for a terminal, and all of them for a program. */
TextStyle output_style(unsigned top, bool json);

/* Writes and flushes. A reader that has gone away gives G_FILE_ERROR_PIPE. */
bool output_text(const GString *text, GError **error);

/* Takes over the reference. */
bool output_json(json_t *json, GError **error);

bool output_ranking(const Profile *profile, Symbols *symbols, const RankingOptions *ranking,
                    bool json, GError **error);
