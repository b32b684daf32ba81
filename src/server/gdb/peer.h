/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One connected GDB, and the packets that it may send. */
#pragma once

#include "command/session.h"
#include "link/gdb_packet.h"
#include "server/connection.h"

/* Of a payload, either way. */
#define GDB_PACKET_SIZE 0x4000

/* The core is the only thread. */
#define GDB_THREAD "1"

typedef enum {
    OVERRIDE_NONE,
    OVERRIDE_HARDWARE,
    OVERRIDE_SOFTWARE,
} BreakOverride;

typedef struct {
    bool memory_map, target_description;
    BreakOverride break_override;
} GdbSettings;

/* How far GDB believes that it has got. */
typedef enum {
    FLASH_IDLE,
    FLASH_ERASING,
    FLASH_WRITING,
} FlashStage;

/* One target's port. */
typedef struct {
    Session *session;
    const GdbSettings *settings;
    BoardTarget *target;
    GPtrArray *peers; /* GdbPeer, from its first packet on */
    bool resume_on_detach;
} GdbService;

typedef struct {
    GdbService *service;
    Target *target; /* NULL until the first packet */
    Connection *connection;

    GdbDecoder decoder;
    GString *noise;      /* the start of what has come in since the last packet */
    GString *last_frame; /* in case GDB asks for it again */
    bool no_acks, takes_error_text;

    bool extended, attached;
    bool waiting;   /* for the core to stop */
    bool stepping;  /* rather than continuing */
    bool skip_step; /* `gdb sync` */
    FlashStage flash_stage;
    GArray *breakpoints;

    /* Of the `monitor` command in progress. */
    Client client;
    bool monitoring, acknowledges;
    bool missed_halt; /* the core has halted anew, and GDB was not waiting for that */
    unsigned unacknowledged;
    Nanoseconds next_keep_alive;
} GdbPeer;

/* Its context is a GdbService. */
extern const Protocol gdb_protocol;

typedef struct {
    GdbPeer *peer;
    int variant;      /* from the row */
    GdbFields fields; /* what follows the packet's name */
    GString *reply;   /* starts empty */
    bool no_reply;
} GdbRequest;

/* A table ends with {0}. */
typedef struct {
    const char *name;
    bool (*handler)(GdbRequest *request, GError **error);
    int variant; /* tells apart the rows that share a handler */
} GdbPacket;

extern const GdbPacket gdb_breakpoint_packets[], gdb_description_packets[], gdb_memory_packets[],
    gdb_monitor_packets[], gdb_register_packets[], gdb_run_packets[];

void gdb_send(GdbPeer *peer, const char *payload, size_t size);

/* Prints in GDB's console, which listens only during `monitor` and while the core runs. */
void gdb_send_console(GdbPeer *peer, const char *text);

static inline bool gdb_reply_ok(GdbRequest *request)
{
    g_string_assign(request->reply, "OK");
    return true;
}

static inline bool gdb_fail_malformed(GError **error)
{
    return fail(error, ERROR_INVALID, "the packet is malformed");
}

/* START,LENGTH */
static inline bool gdb_take_range(GdbFields *fields, uint64_t *start, uint64_t *length)
{
    return gdb_take_number(fields, start) && gdb_take_text(fields, ",") &&
           gdb_take_number(fields, length);
}
