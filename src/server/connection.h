/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A client's byte stream, served from the main loop without ever blocking it. A client that stops
 * reading is not served until it reads again, and is dropped once too much output waits for it.
 */
#pragma once

#include "base/error.h"

#include <gio/gio.h>
#include <stdint.h>

typedef struct Connection Connection;

typedef struct {
    const char *name; /* in the log: "telnet", "tcl", "gdb" */

    /* Returns the state that the others get, or NULL to turn the client away. */
    void *(*open)(Connection *connection, void *context);

    /*
     * Takes input up to the end of one request, serves it, and returns how many bytes that was: at
     * least one, so it keeps the start of an unfinished request itself. It may run commands and
     * wait, and is never re-entered.
     */
    size_t (*consume)(void *state, const uint8_t *bytes, size_t size);

    /*
     * A look at input that arrives while consume() waits: the place to notice Ctrl-C. consume()
     * gets the same bytes later. May be NULL.
     */
    void (*preview)(void *state, const uint8_t *bytes, size_t size);

    /* Frees the state. Never called during consume(); the connection is gone afterwards. */
    void (*close)(void *state);
} Protocol;

/* Never fails or blocks, and calls nothing back. Output to a client that has gone is dropped. */
void connection_write(Connection *connection, const void *bytes, size_t size);

/* During consume(): lets preview() see what has arrived, without the main loop. */
void connection_check_input(Connection *connection);

/* Serves no more input, and closes from the main loop once the output is sent. */
void connection_close(Connection *connection);

/* For listeners. Takes over the stream, whose two sides must be pollable; `gone` follows close().
 */
Connection *connection_new(GIOStream *stream, const Protocol *protocol, void *context,
                           void (*gone)(Connection *connection, void *owner), void *owner);
void connection_free(Connection *connection);
