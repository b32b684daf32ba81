/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "command/arguments.h"

bool parse_real(const char *text, const char *what, double min, double max, double *number,
                GError **error)
{
    char *end;
    double value = g_ascii_strtod(text, &end);
    if (end == text || *end || !(value >= min && value <= max))
        return fail(error, ERROR_INVALID, "%s must be a number from %.10g to %.10g, not '%s'", what,
                    min, max, text);
    *number = value;
    return true;
}

bool arg_u64(const Call *call, unsigned index, const char *what, uint64_t *number, GError **error)
{
    return index >= call->argc ||
           parse_unsigned(call->argv[index], what, 0, UINT64_MAX, number, error);
}

bool arg_unsigned(const Call *call, unsigned index, const char *what, unsigned min, unsigned max,
                  unsigned *number, GError **error)
{
    uint64_t wide;
    if (index >= call->argc)
        return true;
    if (!parse_unsigned(call->argv[index], what, min, max, &wide, error))
        return false;
    *number = wide;
    return true;
}

bool arg_switch(const Call *call, unsigned index, const char *what, bool *on, GError **error)
{
    return index >= call->argc || parse_switch(call->argv[index], what, on, error);
}

bool arg_choice(const Call *call, unsigned index, const char *what, const char *const *choices,
                unsigned *choice, GError **error)
{
    return index >= call->argc || parse_choice(call->argv[index], what, choices, choice, error);
}

/* Moves *set on to the one that has the option. */
static const Option *find_in_sets(const OptionSet **set, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (; (*set)->table; ++*set) {
        for (const Option *option = (*set)->table; option->name; option++) {
            if (g_str_equal(option->name, name))
                return option;
            g_string_append_printf(known, " %s", option->name);
        }
    }
    error_set(error, ERROR_INVALID, "unknown option '%s'; there are:%s", name, known->str);
    return NULL;
}

static unsigned count_values(const Option *option)
{
    if (!option->usage)
        return 0;
    unsigned count = 1;
    for (const char *c = option->usage; *c; c++)
        count += *c == ' ';
    return count;
}

bool call_apply_options(const Call *call, unsigned first, const OptionSet *sets, GError **error)
{
    for (unsigned i = first; i < call->argc;) {
        const OptionSet *set = sets;
        const Option *option = find_in_sets(&set, call->argv[i++], error);
        if (!option)
            return false;
        unsigned count = count_values(option);
        if (count > call->argc - i)
            return fail(error, ERROR_INVALID, "%s needs a value: %s", option->name, option->usage);
        OptionValue value = {option, count ? call->argv[i] : NULL, call->objects + i};
        if (!option->set(set->object, &value, error))
            return false;
        i += count;
    }
    return true;
}

bool call_query_option(Call *call, unsigned index, const OptionSet *sets, GError **error)
{
    const Option *option = find_in_sets(&sets, call->argv[index], error);
    if (!option)
        return false;
    if (!option->get)
        return fail(error, ERROR_UNSUPPORTED, "%s cannot be read back", option->name);
    g_autofree char *value = option->get(sets->object, option);
    return call_return(call, "%s", value ? value : "");
}

bool call_set_options(const Call *call, unsigned first, const Option *table, void *object,
                      GError **error)
{
    return call_apply_options(call, first, (const OptionSet[]){{table, object}, {0}}, error);
}

bool call_get_option(Call *call, unsigned index, const Option *table, const void *object,
                     GError **error)
{
    return call_query_option(call, index, (const OptionSet[]){{table, (void *)object}, {0}}, error);
}

void call_describe_options(Call *call, const OptionSet *sets)
{
    for (const OptionSet *set = sets; set->table; set++) {
        for (const Option *option = set->table; option->name; option++) {
            g_autofree char *value = option->get(set->object, option);
            call_print(call, "%-13s %-6s %s", option->name, value, option->help);
        }
    }
}
