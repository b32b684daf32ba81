/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "server/http_guard.h"

/*
 * The text is judged before Tcl sees it. Commands named POST or Host: would come too late, since
 * brackets in the URL are evaluated first.
 */
bool http_guard_refuses(Connection *connection, const char *text)
{
    static const char *const beginnings[] = {"GET /",   "HEAD /",    "POST ", "PUT /",
                                             "PATCH /", "OPTIONS /", "Host:", "DELETE /"};
    for (size_t i = 0; i < G_N_ELEMENTS(beginnings); i++) {
        if (strncmp(text, beginnings[i], strlen(beginnings[i])) == 0) {
            g_warning("Possible SECURITY ATTACK: an HTTP request came in on a command port, "
                      "perhaps from a web page. Nothing of it was run.");
            connection_close(connection);
            return true;
        }
    }
    return false;
}
