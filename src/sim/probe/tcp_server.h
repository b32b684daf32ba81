/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A loopback TCP port that serves one client at a time. The next waits until that one leaves. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    void (*connected)(void *context);

    /* Gets all unconsumed input. Returns how much of it was used, or -1 to hang up. */
    gssize (*received)(void *context, const uint8_t *bytes, size_t size);

    void (*disconnected)(void *context);
} TcpHandlers;

typedef struct TcpServer TcpServer;

/* The value of a port option that was not given. */
enum {
    TCP_NO_PORT = G_MININT
};

/* Listens on `port`, or any free one for 0, and prints "NAME PORT" on stdout. */
TcpServer *tcp_server_new(const char *name, int port, const TcpHandlers *handlers, void *context,
                          GError **error);

/* Accepts NULL. */
void tcp_server_free(TcpServer *server);

/* Never blocks, and never calls a handler. */
void tcp_server_send(TcpServer *server, const uint8_t *bytes, size_t size);

/* While unplugged, the server hangs up on every client. Accepts NULL. */
void tcp_server_set_plugged(TcpServer *server, bool plugged);
