/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/invocation.h"

#include "command/log.h"

#include <stdio.h>
#include <stdlib.h>

bool option_set_true(void *flag, G_GNUC_UNUSED const OptionValue *value,
                     G_GNUC_UNUSED GError **error)
{
    *(bool *)flag = true;
    return true;
}

static const Option help_options[] = {
    {"-help", NULL, option_set_true, NULL, "show this help", 0},
    {0},
};

static bool check_word_count(const char *name, const Synopsis *synopsis, GStrv words,
                             GError **error)
{
    unsigned count = g_strv_length(words);
    if (count > synopsis->max_words)
        return fail(error, ERROR_INVALID, "unexpected argument '%s'; usage: %s %s %s",
                    words[synopsis->max_words], PACKAGE_NAME, name, synopsis->usage);
    return count >= synopsis->min_words ||
           fail(error, ERROR_INVALID, "a file is missing; usage: %s %s %s", PACKAGE_NAME, name,
                synopsis->usage);
}

GStrv invocation_parse(int argc, char **argv, const Synopsis *synopsis, const FlagSet *sets,
                       GError **error)
{
    bool wants_help = false;
    g_autoptr(GArray) with_help = g_array_new(true, false, sizeof(FlagSet));
    for (; sets->table; sets++)
        g_array_append_vals(with_help, sets, 1);
    g_array_append_vals(with_help, &(FlagSet){help_options, &wants_help, "h"}, 1);
    sets = &g_array_index(with_help, FlagSet, 0);

    g_auto(GStrv) words = flags_parse(argc, argv, sets, error);
    if (!words)
        return NULL;
    if (wants_help) {
        printf("Usage: %s %s %s\n\n%s\n", PACKAGE_NAME, argv[0], synopsis->usage,
               synopsis->description);
        flags_print_help(sets);
        return NULL;
    }
    return check_word_count(argv[0], synopsis, words, error) ? g_steal_pointer(&words) : NULL;
}

int run_on_files(int argc, char **argv, FileCommand command)
{
    Log *log = log_new(NULL, NULL);
    g_autoptr(GError) error = NULL;
    int status = command(argc, argv, &error);
    if (error)
        g_critical("%s", error->message);
    log_free(log);
    return error ? EXIT_FAILURE : status;
}
