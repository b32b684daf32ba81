/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/short_name.h"

#include "report/printable.h"

/* Names are untrusted, and the patterns take quadratic time on unbalanced brackets. */
#define LONGEST_SEARCHED 4096

/* In the order in which they are tried. */
enum {
    ARGUMENT_SCOPES,
    TEMPLATE_ARGUMENTS,
    PARAMETERS,
    RETURN_TYPE,
    LAMBDA_CALL,
    TRAIT,
    OUTER_SCOPES,
    CLASS,
    STEPS,
};

static const struct {
    const char *pattern, *replacement;
} steps[STEPS] = {
    [ARGUMENT_SCOPES] = {"(?<=[<(\\[ &*])(?:\\w++::)++(?=[^<(]*[<>,)\\]])", ""},
    [TEMPLATE_ARGUMENTS] = {"(?<=[\\w:)])(?<!operator)(<(?:->|[^<>]|(?1))++>)", "<…>"},
    [PARAMETERS] = {"(?<=[\\w>)=\\]])(\\((?:[^()]|(?1))++\\))", "(…)"},
    [RETURN_TYPE] = {"^(?:(?:[^ <(]|<…>)++ (?<!operator ))++(?=[\\w(]\\S*\\()", ""},
    [LAMBDA_CALL] = {"(?<=\\})::operator\\(\\)[^:]*$", ""},
    [TRAIT] = {"^<(.+) as .+?>::", "\\1::"},
    [OUTER_SCOPES] = {"^.+::(?=[^:{]+::[^:{]+(?:::\\{[^:]+)*$)", "…::"},
    [CLASS] = {"^.+::(?=[^:{]+(?:::\\{[^:]+)*$)", "…::"},
};

/* Takes over `text`. */
static char *replace(char *text, const char *pattern, const char *replacement)
{
    if (strlen(text) > LONGEST_SEARCHED)
        return text;
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    char *replaced = g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
    if (replaced)
        g_free(text);
    return replaced ?: text;
}

char *bare_name(const char *name)
{
    char *text = printable(name);
    if (!strpbrk(text, "(<"))
        return text;
    for (size_t i = TEMPLATE_ARGUMENTS; i <= RETURN_TYPE; i++)
        text = replace(text, steps[i].pattern, steps[i].replacement);
    return replace(text, "<…>|\\(…?\\)( const)?", "");
}

char *short_name(const char *name, unsigned width)
{
    char *text = printable(name);
    for (size_t i = 0; i < STEPS && g_utf8_strlen(text, -1) > width; i++)
        text = replace(text, steps[i].pattern, steps[i].replacement);
    if (g_utf8_strlen(text, -1) <= width)
        return text;
    g_autofree char *whole = text;
    *g_utf8_offset_to_pointer(whole, width - 1) = '\0';
    return g_strconcat(whole, "…", NULL);
}
