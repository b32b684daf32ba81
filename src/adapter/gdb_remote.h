/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Another GDB server in the place of a probe. It has no wire: only a gdb_remote target uses it. */
#pragma once

#include "adapter/adapter.h"
#include "link/gdb_client.h"

typedef struct {
    Adapter adapter;

    char *host;
    uint16_t port;
    bool stays_halted;     /* servers stop the core when a client connects */
    bool little_registers; /* even where memory is big-endian */
    char *reset_command;   /* for the server's monitor; or NULL */

    GdbClient *client; /* while the adapter is open */
    const void *user;  /* the one target that talks through it */
} GdbAdapter;

extern const AdapterDriver gdb_remote_driver;
