/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A blocking byte stream to a server. Every failure is ERROR_LINK and names the server. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

typedef struct Stream Stream;

/* With port 0, `host` is the path of a Unix socket. */
Stream *stream_connect(const char *host, uint16_t port, GError **error);
void stream_close(Stream *stream);

/* "HOST:PORT", for messages. */
const char *stream_peer(const Stream *stream);

/* Waits that long at most until a read would not have to. */
bool stream_has_input(const Stream *stream, Nanoseconds timeout);

bool stream_write(Stream *stream, const void *bytes, size_t size, GError **error);

/* Reads exactly `size` bytes. Fails if the server is silent for `timeout`. */
bool stream_read(Stream *stream, void *bytes, size_t size, Nanoseconds timeout, GError **error);
