/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/flags.h"

#include <getopt.h>
#include <stdio.h>

/* getopt's codes for long flags start here, above all letters. */
#define FIRST_LONG_CODE 0x100

typedef struct {
    const Option *option;
    void *object;
    char letter; /* or 0 */
} Flag;

static GArray *list_flags(const FlagSet *sets)
{
    GArray *flags = g_array_new(false, false, sizeof(Flag));
    for (const FlagSet *set = sets; set->table; set++) {
        g_autofree char *unused = g_strdup(set->letters ? set->letters : "");
        for (const Option *option = set->table; option->name; option++) {
            Flag flag = {option, set->object, 0};
            char *letter = strchr(unused, option->name[1]);
            if (letter) {
                flag.letter = *letter;
                *letter = ' ';
            }
            g_array_append_val(flags, flag);
        }
    }
    return flags;
}

static bool is_switch(const Option *option)
{
    return g_strcmp0(option->usage, "on|off") == 0;
}

static int argument_rule(const Option *option)
{
    if (!option->usage)
        return no_argument;
    return option->usage[0] == '[' || is_switch(option) ? optional_argument : required_argument;
}

static void describe_to_getopt(const GArray *flags, GString *letters, struct option *names)
{
    static const char *const marks[] = {
        [no_argument] = "", [required_argument] = ":", [optional_argument] = "::"};
    for (unsigned i = 0; i < flags->len; i++) {
        const Flag *flag = &g_array_index(flags, Flag, i);
        int rule = argument_rule(flag->option);
        names[i] = (struct option){flag->option->name + 1, rule, NULL, FIRST_LONG_CODE + i};
        if (flag->letter)
            g_string_append_printf(letters, "%c%s", flag->letter, marks[rule]);
    }
}

/* A switch means on, unless its value follows. `next` is the word after the flag, or NULL. */
static const char *take_value(const Option *option, const char *next)
{
    bool on;
    if (optarg || !is_switch(option))
        return optarg;
    if (!next || !parse_switch(next, option->name, &on, NULL))
        return "on";
    optind++;
    return next;
}

static bool apply(const GArray *flags, int code, char **argv, GError **error)
{
    const char *word = argv[optind - 1];
    for (unsigned i = 0; i < flags->len; i++) {
        const Flag *flag = &g_array_index(flags, Flag, i);
        if (code != flag->letter && code != FIRST_LONG_CODE + (int)i)
            continue;
        OptionValue value = {flag->option, take_value(flag->option, argv[optind]), NULL};
        return !flag->object || flag->option->set(flag->object, &value, error);
    }
    if (code == ':')
        return fail(error, ERROR_INVALID, "%s needs a value", word);
    if (optopt > 0 && optopt < FIRST_LONG_CODE)
        return fail(error, ERROR_INVALID, "unknown flag -%c; see --help", optopt);
    return fail(error, ERROR_INVALID, "unknown flag %s, or an ambiguous one; see --help", word);
}

GStrv flags_parse(int argc, char **argv, const FlagSet *sets, GError **error)
{
    g_autoptr(GArray) flags = list_flags(sets);
    g_autoptr(GString) letters = g_string_new(":"); /* the colon keeps getopt quiet */
    g_autofree struct option *names = g_new0(struct option, flags->len + 1);
    describe_to_getopt(flags, letters, names);

    optind = 0; /* starts afresh */
    /* One dash will do, since the options of `profile` have the same names. */
    for (int code; (code = getopt_long_only(argc, argv, letters->str, names, NULL)) != -1;) {
        if (!apply(flags, code, argv, error))
            return NULL;
    }
    return g_strdupv(argv + optind);
}

void flags_print_help(const FlagSet *sets)
{
    g_autoptr(GArray) flags = list_flags(sets);
    for (unsigned i = 0; i < flags->len; i++) {
        const Flag *flag = &g_array_index(flags, Flag, i);
        const Option *option = flag->option;
        int rule = argument_rule(option);
        g_autoptr(GString) form = g_string_new("    ");
        if (flag->letter)
            g_string_printf(form, "-%c, ", flag->letter);
        g_string_append_printf(form, "-%s", option->name);
        if (rule == required_argument)
            g_string_append_printf(form, " %s", option->usage);
        if (is_switch(option))
            g_string_append_printf(form, " [%s]", option->usage);
        else if (rule == optional_argument)
            g_string_append_printf(form, "[=%s", option->usage + 1);
        printf("  %-24s  %s\n", form->str, option->help);
    }
}
