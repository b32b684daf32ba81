/* SPDX-License-Identifier: GPL-2.0-or-later */
/* GDB's `monitor`. */
#pragma once

#include "server/gdb/peer.h"

/* Looks at what GDB sends while a command runs. */
void gdb_monitor_preview(GdbPeer *peer, const uint8_t *bytes, size_t size);
