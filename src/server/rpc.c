/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "server/rpc.h"

#include "command/arguments.h"
#include "server/http_guard.h"

#define TERMINATOR '\x1a'
#define MAX_REQUEST_MIB 4

struct RpcServer {
    Session *session;
    GPtrArray *peers; /* Peer */
};

typedef struct {
    RpcServer *server;
    Connection *connection;
    Client client;
    GString *request;
    bool refused; /* the request has had its answer, and the rest of it is skipped */
    bool wants_notifications;
} Peer;

static void send_frame(const Peer *peer, const char *text)
{
    g_autoptr(GString) frame = g_string_new(text);
    /* Within the text it would put the client's replies out of step for good. */
    g_strdelimit(frame->str, (const char[]){TERMINATOR, '\0'}, '?');
    g_string_append_c(frame, TERMINATOR);
    connection_write(peer->connection, frame->str, frame->len);
}

static void refuse(Peer *peer, const char *reason)
{
    if (!peer->refused)
        send_frame(peer, reason);
    peer->refused = true;
}

static void answer(Peer *peer)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *result =
        session_evaluate(peer->server->session, &peer->client, peer->request->str, &error);
    if (peer->client.leaving)
        connection_close(peer->connection);
    else
        send_frame(peer, result ? result : error->message);
}

static size_t consume(void *state, const uint8_t *bytes, size_t size)
{
    Peer *peer = state;
    const uint8_t *end = memchr(bytes, TERMINATOR, size);
    size_t length = end ? (size_t)(end - bytes) : size;
    if (!peer->refused)
        g_string_append_len(peer->request, (const char *)bytes, length);
    if (http_guard_refuses(peer->connection, peer->request->str))
        return size;

    if (peer->request->len > (size_t)MAX_REQUEST_MIB << 20)
        refuse(peer, "the request is longer than " G_STRINGIFY(MAX_REQUEST_MIB) " MiB");
    if (memchr(bytes, '\0', length))
        refuse(peer, "the request has a NUL byte");
    if (!end)
        return size;

    if (!peer->refused)
        answer(peer);
    g_string_truncate(peer->request, 0);
    peer->refused = false;
    return length + 1;
}

static void *open_peer(Connection *connection, void *context)
{
    Peer *peer = g_new(Peer, 1);
    *peer = (Peer){.server = context, .connection = connection, .request = g_string_new(NULL)};
    g_ptr_array_add(peer->server->peers, peer);
    return peer;
}

static void close_peer(void *state)
{
    Peer *peer = state;
    g_ptr_array_remove(peer->server->peers, peer);
    g_string_free(peer->request, true);
    g_free(peer);
}

const Protocol rpc_protocol = {
    .name = "tcl", .open = open_peer, .consume = consume, .close = close_peer};

static void notify(const RpcServer *server, const char *kind, const char *value)
{
    g_autofree char *text = g_strdup_printf("type %s %s\r\n", kind, value);
    for (unsigned i = 0; i < server->peers->len; i++) {
        const Peer *peer = server->peers->pdata[i];
        if (peer->wants_notifications)
            send_frame(peer, text);
    }
}

static void notify_event(G_GNUC_UNUSED BoardTarget *target, const char *event, void *server)
{
    notify(server, "target_event event", event);
    if (g_str_equal(event, "halted"))
        notify(server, "target_state state", target_state_name(TARGET_HALTED));
    if (g_str_equal(event, "resumed"))
        notify(server, "target_state state", target_state_name(TARGET_RUNNING));
}

static void notify_reset(G_GNUC_UNUSED BoardTarget *target, const char *mode, void *server)
{
    notify(server, "target_reset mode", mode);
}

static const BoardObserver observer = {.event = notify_event, .reset = notify_reset};

static bool handle_notifications(Call *call, GError **error)
{
    const RpcServer *server = call->data;
    for (unsigned i = 0; i < server->peers->len; i++) {
        Peer *peer = server->peers->pdata[i];
        if (&peer->client != session_client(call->session))
            continue;
        if (call->argc == 0)
            call_print(call, "Target Notification output is %s",
                       peer->wants_notifications ? "enabled" : "disabled");
        return arg_switch(call, 0, call->name, &peer->wants_notifications, error);
    }
    return fail(error, ERROR_STATE, "'%s' works only on the Tcl port", call->name);
}

static const Command commands[] = {
    {"tcl notifications", "[on|off]",
     "Show or set whether this Tcl RPC client is told of target events.", 0, 1, STAGE_ANY,
     handle_notifications, 0},
    {0},
};

RpcServer *rpc_server_new(Session *session)
{
    RpcServer *server = g_new(RpcServer, 1);
    *server = (RpcServer){session, g_ptr_array_new()};
    command_register(session, commands, server);
    board_add_observer(session_board(session), &observer, server);
    return server;
}

void rpc_server_free(RpcServer *server)
{
    board_remove_observer(session_board(server->session), &observer, server);
    g_ptr_array_unref(server->peers);
    g_free(server);
}
