/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Requests on the Tcl port. */
#include "stand_ins/stand_ins.h"

#include "server/rpc.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static RpcServer *server;
    server = server ?: rpc_server_new(session_new());
    client_send(&rpc_protocol, server, bytes, size);
    return 0;
}
