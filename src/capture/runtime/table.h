/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A table in the firmware's RAM. One write to its epoch ends an interval for all rows at the same
 * instant, and they can then be read while the core runs on. Hold the link's lock.
 */
#pragma once

#include "capture/runtime/decoder.h"
#include "target/target.h"

typedef struct RuntimeTable RuntimeTable;

/* Finds it in the ELF files and checks it against the target. Writes nothing. */
RuntimeTable *runtime_table_open(const TableKind *kind, Target *target, const Symbols *symbols,
                                 GError **error);
void runtime_table_free(RuntimeTable *table);

/* Starts the first interval. */
bool runtime_table_begin(RuntimeTable *table, GError **error);

/* Sets *cleared if the firmware has cleared the table since the last look, as it does at its start.
 */
bool runtime_table_follow_restart(RuntimeTable *table, bool *cleared, GError **error);

/*
 * Follows that, and adds what has happened since the beginning, the restart or the last success.
 * None may follow the `last`.
 */
bool runtime_table_harvest(RuntimeTable *table, bool last, Profile *profile, GError **error);
