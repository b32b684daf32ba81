/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "server/listener.h"

#include "base/number.h"
#include "command/session.h"

#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <gio/gunixoutputstream.h>
#include <glib-unix.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_CONNECTIONS 64

struct Listener {
    Session *session;
    const Protocol *protocol;
    void *context;
    Port port;
    GSocketService *service;
    GPtrArray *connections;
};

static const char *const port_words[] = {[PORT_DISABLED] = "disabled", [PORT_PIPE] = "pipe"};

bool port_parse(const char *text, Port *port, GError **error)
{
    for (PortKind kind = PORT_DISABLED; kind <= PORT_PIPE; kind++) {
        if (g_str_equal(text, port_words[kind])) {
            *port = (Port){kind, 0};
            return true;
        }
    }
    uint64_t number;
    if (!parse_unsigned(text, "a port, unless it is disabled or pipe,", 0, UINT16_MAX, &number,
                        error))
        return false;
    *port = (Port){PORT_TCP, number};
    return true;
}

static char *port_to_string(Port port)
{
    return port.kind == PORT_TCP ? g_strdup_printf("%u", port.number)
                                 : g_strdup(port_words[port.kind]);
}

bool port_command(Call *call, Port *port, GError **error)
{
    if (call->argc == 0) {
        g_autofree char *text = port_to_string(*port);
        return call_return(call, "%s", text);
    }
    return call_check_stage(call, STAGE_CONFIG, error) && port_parse(call->argv[0], port, error);
}

static void forget_connection(Connection *connection, void *owner)
{
    Listener *listener = owner;
    g_ptr_array_remove(listener->connections, connection);
    g_message("dropped '%s' connection", listener->protocol->name);
    if (listener->port.kind == PORT_PIPE)
        session_shutdown(listener->session, EXIT_SUCCESS);
}

static void add_connection(Listener *listener, GIOStream *stream)
{
    g_ptr_array_add(
        listener->connections,
        connection_new(stream, listener->protocol, listener->context, forget_connection, listener));
}

static gboolean on_client(Listener *listener, GSocketConnection *client)
{
    const char *name = listener->protocol->name;
    if (listener->connections->len >= MAX_CONNECTIONS) {
        g_warning("refused a '%s' connection: %d are open already", name, MAX_CONNECTIONS);
        return true;
    }
    g_socket_set_option(g_socket_connection_get_socket(client), IPPROTO_TCP, TCP_NODELAY, 1, NULL);
    g_message("accepting '%s' connection on tcp/%u", name, listener->port.number);
    add_connection(listener, G_IO_STREAM(g_object_ref(client)));
    return true;
}

static GSocketAddress *resolve(const char *host, unsigned port, GError **error)
{
    GSocketAddress *numeric = g_inet_socket_address_new_from_string(host, port);
    if (numeric)
        return numeric;
    g_autoptr(GResolver) resolver = g_resolver_get_default();
    g_autolist(GInetAddress) found = g_resolver_lookup_by_name_with_flags(
        resolver, host, G_RESOLVER_NAME_LOOKUP_FLAGS_IPV4_ONLY, NULL, error);
    return found ? g_inet_socket_address_new(found->data, port) : NULL;
}

static bool open_socket(Listener *listener, const char *host, GError **error)
{
    g_autoptr(GSocketAddress) address = resolve(host, listener->port.number, error);
    g_autoptr(GSocketAddress) bound = NULL;
    GSocketListener *sockets = G_SOCKET_LISTENER(listener->service);
    g_socket_listener_set_backlog(sockets, 2 * MAX_CONNECTIONS);
    if (!address || !g_socket_listener_add_address(sockets, address, G_SOCKET_TYPE_STREAM,
                                                   G_SOCKET_PROTOCOL_TCP, NULL, &bound, error))
        return false;
    listener->port.number = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound));
    g_signal_connect_swapped(listener->service, "incoming", G_CALLBACK(on_client), listener);
    g_message("Listening on port %u for %s connections", listener->port.number,
              listener->protocol->name);
    return true;
}

static int take_descriptor(int standard)
{
    g_unix_set_fd_nonblocking(standard, true, NULL);
    return fcntl(standard, F_DUPFD_CLOEXEC, 0);
}

static void open_pipe(Listener *listener)
{
    g_autoptr(GInputStream) input = g_unix_input_stream_new(take_descriptor(STDIN_FILENO), true);
    g_autoptr(GOutputStream) output =
        g_unix_output_stream_new(take_descriptor(STDOUT_FILENO), true);
    /* What scripts print must not get into the protocol. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    /* Nor may firmware's console input come out of it. */
    g_warn_if_fail(freopen("/dev/null", "r", stdin));
    g_message("accepting '%s' connection from pipe", listener->protocol->name);
    add_connection(listener, g_simple_io_stream_new(input, output));
}

Listener *listener_new(Session *session, const char *address, Port *port, const Protocol *protocol,
                       void *context, GError **error)
{
    Listener *listener = g_new(Listener, 1);
    *listener =
        (Listener){session, protocol, context, *port, g_socket_service_new(), g_ptr_array_new()};
    if (port->kind == PORT_PIPE)
        open_pipe(listener);
    if (port->kind == PORT_TCP && !open_socket(listener, address, error)) {
        g_prefix_error(error, "couldn't bind %s to socket on port %u: ", protocol->name,
                       port->number);
        listener_free(listener);
        return NULL;
    }
    *port = listener->port;
    return listener;
}

void listener_free(Listener *listener)
{
    if (!listener)
        return;
    g_signal_handlers_disconnect_by_data(listener->service, listener);
    g_socket_service_stop(listener->service);
    g_socket_listener_close(G_SOCKET_LISTENER(listener->service));
    g_object_unref(listener->service);
    while (listener->connections->len > 0)
        connection_free(listener->connections->pdata[0]);
    g_ptr_array_unref(listener->connections);
    g_free(listener);
}
