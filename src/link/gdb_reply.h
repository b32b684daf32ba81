/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a GDB server's packets mean. No I/O. */
#pragma once

#include "link/gdb_packet.h"

typedef struct {
    size_t packet_size; /* within limits that suit a client */
    bool has_description;
} GdbFeatures;

/* Of the reply to qSupported. What cannot be understood is ignored, as the protocol asks. */
GdbFeatures gdb_parse_features(const GString *reply);

typedef enum {
    GDB_STOPPED,
    GDB_EXITED,
    GDB_KILLED,
} GdbStopKind;

typedef struct {
    GdbStopKind kind;
    unsigned number; /* the signal, or the exit status */
    bool at_breakpoint, at_watchpoint;
    uint64_t watch_address;
} GdbStop;

/* Returns false for a packet that is no stop reply. */
bool gdb_parse_stop(const GString *packet, GdbStop *stop);

/* The text of an `O` packet, up to its first zero; NULL for any other. Free with g_free(). */
char *gdb_parse_console_output(const GString *packet);

bool gdb_is_error(const GString *reply);

/* Whether it is a block of registers: pairs of hexadecimal digits, or of `x` for unknown bytes. */
bool gdb_is_register_block(const GString *reply);

/* Takes the reply to `m`, which may hold less than `size` bytes. Returns how many; 0 for garbage.
 */
size_t gdb_parse_memory(const GString *reply, void *bytes, size_t size);

/* Appends the reply to a qXfer read. Returns false for garbage. */
bool gdb_parse_file_part(const GString *reply, GString *file, bool *last);
