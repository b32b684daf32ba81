/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/short_name.h"

#include "report/printable.h"

/* Names are untrusted, and the patterns take quadratic time on unbalanced brackets. */
#define LONGEST_SEARCHED 4096

/* In the order in which they are tried. */
static const struct {
    const char *pattern, *replacement;
} steps[] = {
    {"(?<=[<(\\[ &*])(?:\\w++::)++(?=[^<(]*[<>,)\\]])", ""},    /* namespaces of arguments */
    {"(?<=[\\w:])(?<!operator)(<(?:->|[^<>]|(?1))++>)", "<…>"}, /* template arguments */
    {"(?<=[\\w>)=\\]])(\\((?:[^()]|(?1))++\\))", "(…)"},        /* parameters */
    {"^(?:[^ <]|<…>)++ (?<!operator )(?=[\\w(]\\S*\\()", ""},   /* a template's return type */
    {"^<(.+) as .+?>::", "\\1::"},                              /* the trait of a method */
    {"^.+::(?=[^:{]+::[^:{]+(?:::\\{[^:]+)*$)", "…::"},         /* outer namespaces */
    {"^.+::(?=[^:{]+(?:::\\{[^:]+)*$)", "…::"},                 /* the class */
};

char *short_name(const char *name, unsigned width)
{
    char *text = printable(name);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        if (g_utf8_strlen(text, -1) <= width || strlen(text) > LONGEST_SEARCHED)
            break;
        g_autoptr(GRegex) regex = g_regex_new(steps[i].pattern, 0, 0, NULL);
        char *shorter = g_regex_replace(regex, text, -1, 0, steps[i].replacement, 0, NULL);
        if (shorter) {
            g_free(text);
            text = shorter;
        }
    }
    if (g_utf8_strlen(text, -1) <= width)
        return text;
    g_autofree char *whole = text;
    *g_utf8_offset_to_pointer(whole, width - 1) = '\0';
    return g_strconcat(whole, "…", NULL);
}
