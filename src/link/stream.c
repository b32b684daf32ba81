/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "link/stream.h"

#include <gio/gio.h>
#include <gio/gunixsocketaddress.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#define CONNECT_AND_WRITE_TIMEOUT_S 5
#define BUFFER_SIZE 16384

struct Stream {
    char *peer;
    GSocketConnection *connection;
    GSocket *socket; /* the connection's */
    GBufferedInputStream *input;
};

Stream *stream_connect(const char *host, uint16_t port, GError **error)
{
    g_autofree char *peer = port ? g_strdup_printf("%s:%u", host, port) : g_strdup(host);
    g_autoptr(GSocketConnectable) address =
        port ? g_network_address_new(host, port)
             : G_SOCKET_CONNECTABLE(g_unix_socket_address_new(host));
    g_autoptr(GSocketClient) client = g_socket_client_new();
    g_socket_client_set_enable_proxy(client, FALSE);
    g_socket_client_set_timeout(client, CONNECT_AND_WRITE_TIMEOUT_S);

    g_autoptr(GError) cause = NULL;
    GSocketConnection *connection = g_socket_client_connect(client, address, NULL, &cause);
    if (!connection) {
        error_set(error, ERROR_LINK, "cannot reach %s: %s", peer, cause->message);
        return NULL;
    }
    Stream *stream = g_new0(Stream, 1);
    stream->peer = g_steal_pointer(&peer);
    stream->connection = connection;
    stream->socket = g_socket_connection_get_socket(connection);
    stream->input = G_BUFFERED_INPUT_STREAM(g_buffered_input_stream_new_sized(
        g_io_stream_get_input_stream(G_IO_STREAM(connection)), BUFFER_SIZE));
    if (port)
        g_socket_set_option(stream->socket, IPPROTO_TCP, TCP_NODELAY, 1, NULL);
    return stream;
}

void stream_close(Stream *stream)
{
    g_object_unref(stream->input);
    g_object_unref(stream->connection);
    g_free(stream->peer);
    g_free(stream);
}

const char *stream_peer(const Stream *stream)
{
    return stream->peer;
}

static bool await_input(const Stream *stream, Nanoseconds timeout, GError **error)
{
    return g_buffered_input_stream_get_available(stream->input) > 0 ||
           g_socket_condition_timed_wait(stream->socket, G_IO_IN, timeout / MICROSECOND, NULL,
                                         error);
}

bool stream_has_input(const Stream *stream, Nanoseconds timeout)
{
    return await_input(stream, timeout, NULL);
}

static bool fail_lost(const Stream *stream, const char *cause, GError **error)
{
    return fail(error, ERROR_LINK, "lost the link to %s: %s", stream->peer, cause);
}

bool stream_write(Stream *stream, const void *bytes, size_t size, GError **error)
{
    GOutputStream *output = g_io_stream_get_output_stream(G_IO_STREAM(stream->connection));
    g_autoptr(GError) cause = NULL;
    return g_output_stream_write_all(output, bytes, size, NULL, NULL, &cause) ||
           fail_lost(stream, cause->message, error);
}

bool stream_read(Stream *stream, void *bytes, size_t size, Nanoseconds timeout, GError **error)
{
    g_autoptr(GError) cause = NULL;
    for (size_t done = 0; done < size;) {
        if (!await_input(stream, timeout, &cause))
            return fail_lost(stream, cause->message, error);
        gssize part = g_input_stream_read(G_INPUT_STREAM(stream->input), (char *)bytes + done,
                                          size - done, NULL, &cause);
        if (part <= 0)
            return fail_lost(stream, cause ? cause->message : "the other end closed it", error);
        done += part;
    }
    return true;
}
