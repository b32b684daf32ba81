/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line, from the same option tables as Tcl's: `-rate` there is `--rate` here. */
#pragma once

#include "command/arguments.h"

/* A list of these ends with {0}. A value whose usage is in brackets is optional, as in -d3. */
typedef struct {
    const Option *table;
    void *object;        /* with NULL, its flags are passed over */
    const char *letters; /* each is short for the first option whose name begins with it */
} FlagSet;

/*
 * Applies the flags in order; long ones may be abbreviated. Returns the other words, to be freed
 * with g_strfreev(). argv[0] is skipped.
 */
GStrv flags_parse(int argc, char **argv, const FlagSet *sets, GError **error);

/* Prints a line for each flag. */
void flags_print_help(const FlagSet *sets);
