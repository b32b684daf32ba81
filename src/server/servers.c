/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "server/servers.h"

#include "server/gdb/server.h"
#include "server/listener.h"
#include "server/rpc.h"
#include "server/telnet.h"

#define LOOPBACK "127.0.0.1"
#define DEFAULT_TCL_PORT 6666
#define DEFAULT_TELNET_PORT 4444

enum {
    TCL_SERVER,
    TELNET_SERVER,
    SERVER_COUNT
};

typedef struct {
    Port port;
    const Protocol *protocol;
    void *context;
    Listener *listener;
} Server;

struct Servers {
    Session *session;
    char *address;
    RpcServer *rpc;
    Server all[SERVER_COUNT];
};

static bool handle_bindto(Call *call, GError **error)
{
    Servers *servers = call->data;
    if (call->argc == 0) {
        call_print(call, "bindto name: %s", servers->address);
        return true;
    }
    if (!call_check_stage(call, STAGE_CONFIG, error))
        return false;
    g_free(servers->address);
    servers->address = g_strdup(call->argv[0]);
    return true;
}

static bool handle_port(Call *call, GError **error)
{
    Servers *servers = call->data;
    return port_command(call, &servers->all[call->command->variant].port, error);
}

static const Command commands[] = {
    {"bindto", "[ADDRESS]",
     "Show the address that the servers listen on, or set it before init. The default is " LOOPBACK
     ".",
     0, 1, STAGE_ANY, handle_bindto, 0},
    {"tcl port", "[NUMBER|disabled]",
     "Return the Tcl RPC port, or set it before init. 0 takes any free port.", 0, 1, STAGE_ANY,
     handle_port, TCL_SERVER},
    {"telnet port", "[NUMBER|disabled]",
     "Return the telnet port, or set it before init. 0 takes any free port.", 0, 1, STAGE_ANY,
     handle_port, TELNET_SERVER},
    {0},
};

static const CommandAlias aliases[] = {
    {"tcl_notifications", "tcl notifications", false},
    {"tcl_port", "tcl port", false},
    {"telnet_port", "telnet port", false},
    {0},
};

static void servers_free(void *pointer)
{
    Servers *servers = pointer;
    for (unsigned i = 0; i < SERVER_COUNT; i++)
        listener_free(servers->all[i].listener);
    rpc_server_free(servers->rpc);
    g_free(servers->address);
    g_free(servers);
}

Servers *servers_new(Session *session)
{
    Servers *servers = g_new(Servers, 1);
    RpcServer *rpc = rpc_server_new(session);
    *servers = (Servers){
        .session = session,
        .address = g_strdup(LOOPBACK),
        .rpc = rpc,
        .all[TCL_SERVER] = {{PORT_TCP, DEFAULT_TCL_PORT}, &rpc_protocol, rpc, NULL},
        .all[TELNET_SERVER] = {{PORT_TCP, DEFAULT_TELNET_PORT}, &telnet_protocol, session, NULL},
    };
    command_register(session, commands, servers);
    command_register_aliases(session, aliases);
    session_adopt(session, servers, servers_free);
    gdb_server_register(session, servers);
    return servers;
}

const char *servers_address(const Servers *servers)
{
    return servers->address;
}

bool servers_listen(Servers *servers, GError **error)
{
    for (Server *server = servers->all; server < servers->all + SERVER_COUNT; server++) {
        server->listener = listener_new(servers->session, servers->address, &server->port,
                                        server->protocol, server->context, error);
        if (!server->listener)
            return false;
    }
    return true;
}
