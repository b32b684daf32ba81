/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/printable.h"

#include <stdbool.h>

/* Formatting characters include those that reorder the text around them. */
static bool is_visible(gunichar character)
{
    if (!g_unichar_validate(character))
        return false;
    GUnicodeType type = g_unichar_type(character);
    return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
           type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

void append_printable(GString *out, const char *text)
{
    while (*text) {
        const char *start = text;
        while (g_ascii_isprint(*text) || (*text && is_visible(g_utf8_get_char_validated(text, -1))))
            text = g_utf8_next_char(text);
        g_string_append_len(out, start, text - start);
        if (*text)
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
    }
}

char *printable(const char *text)
{
    GString *out = g_string_new(NULL);
    append_printable(out, text);
    return g_string_free(out, FALSE);
}
