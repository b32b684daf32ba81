/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/number.h"

#include <inttypes.h>

bool parse_unsigned(const char *text, const char *what, uint64_t min, uint64_t max,
                    uint64_t *number, GError **error)
{
    bool hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    if (g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, min, max, number, NULL))
        return true;
    return fail(error, ERROR_INVALID,
                "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", what, min,
                max, text);
}

bool parse_range(const char *text, const char *what, AddressRange *range, GError **error)
{
    g_auto(GStrv) bounds = g_strsplit(text, "-", 2);
    AddressRange parsed;
    if (g_strv_length(bounds) != 2 ||
        !parse_unsigned(g_strstrip(bounds[0]), what, 0, UINT64_MAX, &parsed.start, NULL) ||
        !parse_unsigned(g_strstrip(bounds[1]), what, 0, UINT64_MAX, &parsed.end, NULL) ||
        parsed.end <= parsed.start)
        return fail(error, ERROR_INVALID,
                    "%s must be two rising addresses, as in 0x1000-0x2000, not '%s'", what, text);
    *range = parsed;
    return true;
}

bool parse_port(const char *text, uint16_t *port, GError **error)
{
    uint64_t number;
    if (!parse_unsigned(text, "the port", 0, UINT16_MAX, &number, error))
        return false;
    *port = number;
    return true;
}

bool parse_switch(const char *text, const char *what, bool *on, GError **error)
{
    static const char *const words[][2] = {
        {"off", "on"}, {"disable", "enable"}, {"false", "true"}, {"no", "yes"}, {"0", "1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        bool is_on = g_ascii_strcasecmp(text, words[i][true]) == 0;
        if (is_on || g_ascii_strcasecmp(text, words[i][false]) == 0) {
            *on = is_on;
            return true;
        }
    }
    return fail(error, ERROR_INVALID, "%s must be on or off, not '%s'", what, text);
}

bool parse_choice(const char *text, const char *what, const char *const *choices, unsigned *index,
                  GError **error)
{
    for (unsigned i = 0; choices[i]; i++) {
        if (g_str_equal(text, choices[i])) {
            *index = i;
            return true;
        }
    }
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    return fail(error, ERROR_INVALID, "%s must be one of %s, not '%s'", what, list, text);
}
