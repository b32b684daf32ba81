/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A session's servers, and the commands that set them up. */
#pragma once

#include "command/session.h"

typedef struct Servers Servers;

/* Registers the commands. The session owns the result, and closes the ports when it ends. */
Servers *servers_new(Session *session);

/* What `bindto` set, or loopback. */
const char *servers_address(const Servers *servers);

/* Opens the Tcl and telnet ports. */
bool servers_listen(Servers *servers, GError **error);
