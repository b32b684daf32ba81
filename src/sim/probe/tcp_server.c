/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/probe/tcp_server.h"

#include <errno.h>
#include <glib-unix.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>

enum {
    READ_SIZE = 16384,
    BACKLOG = 4
};

struct TcpServer {
    const TcpHandlers *handlers;
    void *context;
    bool unplugged;
    int listener, client;
    unsigned read_watch; /* on the client if there is one, else on the listener */
    unsigned write_watch;
    GByteArray *input, *output;
};

static gboolean on_connection(int fd, GIOCondition condition, void *data);

static void await_client(TcpServer *server)
{
    server->client = -1;
    server->read_watch = g_unix_fd_add(server->listener, G_IO_IN, on_connection, server);
}

static void hang_up(TcpServer *server)
{
    if (server->client < 0)
        return;
    g_source_remove(server->read_watch);
    g_clear_handle_id(&server->write_watch, g_source_remove);
    close(server->client);
    g_byte_array_set_size(server->input, 0);
    g_byte_array_set_size(server->output, 0);
    await_client(server);
    server->handlers->disconnected(server->context);
}

static gboolean on_input(int fd, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    TcpServer *server = data;
    uint8_t bytes[READ_SIZE];
    gssize size = recv(fd, bytes, sizeof bytes, 0);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return G_SOURCE_CONTINUE;

    gssize used = -1;
    if (size > 0) {
        g_byte_array_append(server->input, bytes, size);
        used = server->handlers->received(server->context, server->input->data, server->input->len);
    }
    if (used < 0)
        hang_up(server);
    else
        g_byte_array_remove_range(server->input, 0, used);
    return G_SOURCE_CONTINUE;
}

static gboolean on_connection(int fd, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    TcpServer *server = data;
    int client = accept4(fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client < 0)
        return G_SOURCE_CONTINUE;
    if (server->unplugged) {
        close(client);
        return G_SOURCE_CONTINUE;
    }
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    server->client = client;
    server->read_watch = g_unix_fd_add(client, G_IO_IN, on_input, server);
    server->handlers->connected(server->context);
    return G_SOURCE_REMOVE;
}

/* Returns whether anything is left. A broken connection is for the reading side to notice. */
static bool flush(TcpServer *server)
{
    GByteArray *output = server->output;
    gssize sent = send(server->client, output->data, output->len, MSG_NOSIGNAL);
    if (sent < 0)
        sent = errno == EAGAIN || errno == EINTR ? 0 : output->len;
    return g_byte_array_remove_range(output, 0, sent)->len > 0;
}

static gboolean on_room(G_GNUC_UNUSED int fd, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    TcpServer *server = data;
    if (flush(server))
        return G_SOURCE_CONTINUE;
    server->write_watch = 0;
    return G_SOURCE_REMOVE;
}

void tcp_server_send(TcpServer *server, const uint8_t *bytes, size_t size)
{
    if (server->client < 0)
        return;
    g_byte_array_append(server->output, bytes, size);
    if (!server->write_watch && flush(server))
        server->write_watch = g_unix_fd_add(server->client, G_IO_OUT, on_room, server);
}

/* Replaces a port of 0 with the one chosen. Returns the socket, or -1 with errno set. */
static int listen_on_loopback(int *port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(*port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, (struct sockaddr *)&address, size) || listen(fd, BACKLOG) ||
        getsockname(fd, (struct sockaddr *)&address, &size)) {
        close(fd);
        return -1;
    }
    *port = ntohs(address.sin_port);
    return fd;
}

TcpServer *tcp_server_new(const char *name, int port, const TcpHandlers *handlers, void *context,
                          GError **error)
{
    if (port < 0 || port > UINT16_MAX) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "%s: %d is not a port from 0 to 65535", name, port);
        return NULL;
    }
    int listener = listen_on_loopback(&port);
    if (listener < 0) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    "%s: cannot listen on port %d: %s", name, port, g_strerror(errno));
        return NULL;
    }

    TcpServer *server = g_new0(TcpServer, 1);
    server->handlers = handlers;
    server->context = context;
    server->listener = listener;
    server->input = g_byte_array_new();
    server->output = g_byte_array_new();
    await_client(server);
    printf("%s %d\n", name, port);
    fflush(stdout);
    return server;
}

void tcp_server_free(TcpServer *server)
{
    if (!server)
        return;
    hang_up(server);
    g_source_remove(server->read_watch);
    close(server->listener);
    g_byte_array_unref(server->input);
    g_byte_array_unref(server->output);
    g_free(server);
}

void tcp_server_set_plugged(TcpServer *server, bool plugged)
{
    if (!server)
        return;
    server->unplugged = !plugged;
    if (!plugged)
        hang_up(server);
}
