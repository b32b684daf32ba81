/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tcl RPC: scripts in, results out, each ended by the byte 0x1a. */
#pragma once

#include "command/session.h"
#include "server/connection.h"

typedef struct RpcServer RpcServer;

/* Its context is an RpcServer. */
extern const Protocol rpc_protocol;

/* Registers `tcl notifications`. */
RpcServer *rpc_server_new(Session *session);

/* After its connections have closed. */
void rpc_server_free(RpcServer *server);
