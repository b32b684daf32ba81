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

bool parse_port(const char *text, uint16_t *port, GError **error)
{
    uint64_t number;
    if (!parse_unsigned(text, "the port", 0, UINT16_MAX, &number, error))
        return false;
    *port = number;
    return true;
}
