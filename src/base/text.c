/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/text.h"

#include <glib.h>
#include <stdbool.h>

static bool is_harmless(const char *text)
{
    gunichar character = g_utf8_get_char_validated(text, -1);
    return character == '\n' || character == '\t' ||
           (g_unichar_validate(character) && !g_unichar_iscntrl(character));
}

char *text_for_terminal(const char *text)
{
    GString *safe = g_string_new(NULL);
    while (*text) {
        if (text[0] == '\r' && text[1] == '\n') {
            text++;
        } else if (is_harmless(text)) {
            const char *next = g_utf8_next_char(text);
            g_string_append_len(safe, text, next - text);
            text = next;
        } else {
            g_string_append_printf(safe, "\\x%02x", (unsigned char)*text++);
        }
    }
    return g_string_free(safe, false);
}
