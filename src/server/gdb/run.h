/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Attaching, running and stopping. */
#pragma once

#include "server/gdb/peer.h"

/* Runs the gdb-attach event, which by default halts the core. */
void gdb_attach(GdbPeer *peer);

/* Removes GDB's breakpoints and runs the gdb-detach event. Returns whether that has a script. */
bool gdb_detach(GdbPeer *peer);

/* Ctrl-C. */
void gdb_interrupt(GdbPeer *peer);
