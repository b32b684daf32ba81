/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Packs CMSIS-DAP commands into packets, and keeps as many in flight as the probe can hold.
 * A job is the commands of one batch: begin, add commands, submit, and later collect.
 */
#pragma once

#include "link/packet.h"

enum {
    DAP_INFO = 0x00,
    DAP_HOST_STATUS = 0x01,
    DAP_CONNECT = 0x02,
    DAP_DISCONNECT = 0x03,
    DAP_TRANSFER_CONFIGURE = 0x04,
    DAP_TRANSFER = 0x05,
    DAP_WRITE_ABORT = 0x08,
    DAP_DELAY = 0x09,
    DAP_SWJ_PINS = 0x10,
    DAP_SWJ_CLOCK = 0x11,
    DAP_SWJ_SEQUENCE = 0x12,
    DAP_SWD_CONFIGURE = 0x13,
    DAP_JTAG_SEQUENCE = 0x14,
    DAP_JTAG_CONFIGURE = 0x15,
    DAP_SWO_TRANSPORT = 0x17,
    DAP_SWO_MODE = 0x18,
    DAP_SWO_BAUDRATE = 0x19,
    DAP_SWO_CONTROL = 0x1A,
    DAP_SWO_STATUS = 0x1B,
    DAP_SWO_DATA = 0x1C,
    DAP_SWD_SEQUENCE = 0x1D,
    DAP_EXECUTE_COMMANDS = 0x7F,
    DAP_INVALID = 0xFF, /* the reply to an unknown command */
};

typedef struct Command Command;

/* Takes a command's reply, from its ID on. `size` is at least 2, but may be short of reply_size. */
typedef bool (*ReplyDecoder)(const Command *command, void *owner, const uint8_t *reply, size_t size,
                             GError **error);

struct Command {
    ReplyDecoder decode;
    size_t offset;       /* of its request in the packet */
    size_t reply_size;   /* on success */
    size_t first, count; /* the decoder's own */
    void *context;       /* likewise */
};

typedef struct Packet Packet;
typedef struct Job Job;

typedef struct {
    PacketLink *link;
    size_t packet_size;
    unsigned packet_count;
    bool can_bundle;       /* several commands may share a packet */
    bool overshoots;       /* it misreads what follows a failed DAP_Transfer in a packet */
    bool mixes_up_lengths; /* the replies in flight must all have one length */
    Nanoseconds timeout;

    GQueue jobs;              /* Job: submitted and not collected */
    GQueue unsent, in_flight; /* Packet */
    Job *job;                 /* being built */
    Packet *packet;           /* being built */
    uint64_t last_packet;     /* packets are numbered from 1, as they are started */
    uint64_t awaited_packet;  /* those that start from now on wait for its reply */
    GByteArray *reply;
    GError *broken; /* replies no longer line up with requests */
} Channel;

/* Takes the link. Starts with the limits that every probe meets. */
Channel *channel_new(PacketLink *link);
void channel_free(Channel *channel);

/* `owner` goes to the decoders. */
void channel_begin(Channel *channel, void *owner);
void channel_submit(Channel *channel);

/* Waits for the oldest job. */
bool channel_collect(Channel *channel, GError **error);

/* The next command starts a new packet. */
void channel_end_packet(Channel *channel);

/* The same, and that packet is sent only once all before it have succeeded. */
void channel_await_replies(Channel *channel);

/* Whether the packet being built is sent only once the one with that number has succeeded. */
bool channel_follows_success(const Channel *channel, uint64_t packet);

/* Whether several commands with requests of this size in all can share a packet. */
bool channel_can_bundle(const Channel *channel, size_t request_size);

/* Starts a new packet unless commands of these sizes fit this one. */
void channel_make_room(Channel *channel, size_t request_size, size_t reply_size);

/* Adds a command. The result is valid until the next one is added. */
Command *channel_add(Channel *channel, const uint8_t *request, size_t request_size,
                     size_t reply_size, ReplyDecoder decode);

/* Adds a command whose reply is only a status. */
void channel_add_simple(Channel *channel, const uint8_t *request, size_t size);

/*
 * Lengthens the last command by an item, and counts that in the request's byte `count_at`.
 * Returns false if the packet or the count is full.
 */
bool channel_extend(Channel *channel, size_t count_at, const uint8_t *item, size_t item_size,
                    size_t reply_size);

/* One command, while no job is pending. The reply, of 2 to 64 bytes, lasts until the next. */
const GByteArray *channel_call(Channel *channel, const uint8_t *request, size_t size,
                               GError **error);

/* The same, for a command whose reply is only a status. */
bool channel_call_simple(Channel *channel, const uint8_t *request, size_t size, GError **error);

/* For decoders. */
bool reply_check_status(const uint8_t *reply, GError **error);
bool reply_check_size(const Command *command, size_t size, GError **error);
