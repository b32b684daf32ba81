/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The breakpoints and watchpoints that a GDB has set. */
#pragma once

#include "server/gdb/peer.h"

/* For GdbPeer.breakpoints. */
GArray *gdb_breakpoints_new(void);

void gdb_remove_breakpoints(GdbPeer *peer);
