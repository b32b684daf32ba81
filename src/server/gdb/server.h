/* SPDX-License-Identifier: GPL-2.0-or-later */
/* GDB's ports, one for each target, and the commands that set them up. */
#pragma once

#include "server/servers.h"

/* The session owns the server. Its ports open at the end of `init`. */
void gdb_server_register(Session *session, const Servers *servers);
