/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What subcommands have in common: their help, their words, and how they end. */
#pragma once

#include "cli/flags.h"

typedef struct {
    const char *usage;       /* after the subcommand's name */
    const char *description; /* whole lines */
    unsigned min_words, max_words;
} Synopsis;

/*
 * As flags_parse(), and checks the number of words. It also knows --help, after which it returns
 * NULL without an error.
 */
GStrv invocation_parse(int argc, char **argv, const Synopsis *synopsis, const FlagSet *sets,
                       GError **error);

/* The setter of a flag whose object is a bool. */
bool option_set_true(void *flag, const OptionValue *value, GError **error);

/* Returns its exit status, which counts unless it sets an error. */
typedef int (*FileCommand)(int argc, char **argv, GError **error);

/* Runs a subcommand that needs no board, with a log for its warnings and its error. */
int run_on_files(int argc, char **argv, FileCommand command);
