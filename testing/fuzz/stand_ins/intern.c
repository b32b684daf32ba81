/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stand_ins.h"

#include <stdio.h>

/* GLib abandons its table on purpose whenever it outgrows it, which would count as a leak. */
STAND_IN(g_intern_string, const char *, const char *text)
{
    static GStringChunk *strings;
    if (!strings)
        strings = g_string_chunk_new(BUFSIZ);
    return text ? g_string_chunk_insert_const(strings, text) : NULL;
}
