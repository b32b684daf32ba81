/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A web page can make the browser send text to a loopback port. None of it may run as Tcl. */
#pragma once

#include "server/connection.h"

/* If `text` begins as an HTTP request does: logs that, closes the connection and returns true. */
bool http_guard_refuses(Connection *connection, const char *text);
