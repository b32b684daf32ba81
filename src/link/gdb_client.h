/* SPDX-License-Identifier: GPL-2.0-or-later */
/* GDB's end of the remote serial protocol, with acknowledgements. Every failure is ERROR_LINK. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "link/gdb_packet.h"

typedef struct GdbClient GdbClient;

GdbClient *gdb_client_connect(const char *host, uint16_t port, GError **error);
void gdb_client_close(GdbClient *client);

/* Waits until the server has the packet. Packets that it sends before that are dropped. */
bool gdb_client_send(GdbClient *client, const char *payload, GError **error);

bool gdb_client_interrupt(GdbClient *client, GError **error);

/* Sets *packet, to NULL if none is complete by the deadline. It lasts until the next call. */
bool gdb_client_receive(GdbClient *client, Nanoseconds deadline, const GString **packet,
                        GError **error);

/* For a server that has not answered by then. */
#define GDB_REPLY_TIMEOUT (5 * SECOND)
bool gdb_client_fail_silent(const GdbClient *client, GError **error);
