/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ports, and the connections that came in through them. */
#pragma once

#include "command/command.h"
#include "server/connection.h"

typedef enum {
    PORT_TCP,
    PORT_DISABLED,
    PORT_PIPE, /* standard input and output */
} PortKind;

typedef struct {
    PortKind kind;
    unsigned number; /* 0: any that is free */
} Port;

typedef struct Listener Listener;

/* A number, `disabled` or `pipe`. */
bool port_parse(const char *text, Port *port, GError **error);

/* The body of a `... port [PORT]` command: returns the setting, or changes it before init. */
bool port_command(Call *call, Port *port, GError **error);

/*
 * Listens at `address` and logs `Listening on port N for NAME connections`. Port 0 is replaced by
 * the real number. A disabled port gives a listener that does nothing; a pipe gives one with a
 * single connection, whose end shuts the session down.
 */
Listener *listener_new(Session *session, const char *address, Port *port, const Protocol *protocol,
                       void *context, GError **error);

/* Closes its connections too. Not while one of them runs a command. Accepts NULL. */
void listener_free(Listener *listener);
