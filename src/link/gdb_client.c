/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "link/gdb_client.h"

#include "link/stream.h"

enum {
    LONGEST_PACKET = 1 << 20,
    MOST_RETRIES = 3,
    MOST_NOISE = 1024, /* bytes between two good packets */
};

typedef enum {
    HEARD_NOTHING,
    HEARD_ACK,
    HEARD_NAK,
    HEARD_PACKET,
} Heard;

struct GdbClient {
    Stream *stream;
    GdbDecoder decoder;
    GString *frame;
    unsigned noise, corrupt; /* since the last good packet */
};

GdbClient *gdb_client_connect(const char *host, uint16_t port, GError **error)
{
    Stream *stream = stream_connect(host, port, error);
    if (!stream)
        return NULL;
    GdbClient *client = g_new(GdbClient, 1);
    *client = (GdbClient){.stream = stream, .frame = g_string_new(NULL)};
    gdb_decoder_init(&client->decoder, LONGEST_PACKET);
    return client;
}

void gdb_client_close(GdbClient *client)
{
    stream_close(client->stream);
    gdb_decoder_clear(&client->decoder);
    g_string_free(client->frame, true);
    g_free(client);
}

static bool send_byte(GdbClient *client, char byte, GError **error)
{
    return stream_write(client->stream, &byte, 1, error);
}

static bool fail_garbage(const GdbClient *client, GError **error)
{
    return fail(error, ERROR_LINK, "%s sends garbage instead of GDB's remote protocol",
                stream_peer(client->stream));
}

bool gdb_client_fail_silent(const GdbClient *client, GError **error)
{
    if (client->noise || client->corrupt)
        return fail_garbage(client, error);
    return fail(error, ERROR_LINK,
                "the GDB server at %s does not answer; it may be serving another client",
                stream_peer(client->stream));
}

static bool take_byte(GdbClient *client, uint8_t byte, Heard *heard, GError **error)
{
    switch (gdb_decoder_feed(&client->decoder, byte)) {
    case GDB_INPUT_NONE:
        return true;
    case GDB_INPUT_PACKET:
        client->noise = client->corrupt = 0;
        *heard = HEARD_PACKET;
        return send_byte(client, GDB_ACK, error);
    case GDB_INPUT_OUTSIDE:
        if (byte == GDB_ACK || byte == GDB_NAK) {
            *heard = byte == GDB_ACK ? HEARD_ACK : HEARD_NAK;
            return true;
        }
        return ++client->noise <= MOST_NOISE || fail_garbage(client, error);
    case GDB_INPUT_CORRUPT:
        if (++client->corrupt <= MOST_RETRIES)
            return send_byte(client, GDB_NAK, error);
        break;
    case GDB_INPUT_TOO_LONG:
        break;
    }
    return fail_garbage(client, error);
}

static bool listen_until(GdbClient *client, Nanoseconds deadline, Heard *heard, GError **error)
{
    *heard = HEARD_NOTHING;
    for (size_t taken = 0; *heard == HEARD_NOTHING; taken++) {
        uint8_t byte;
        if (!stream_has_input(client->stream, MAX(deadline - clock_now(), 0)))
            break;
        /* Starts of packets without an end would keep the decoder content for ever. */
        if (taken > 2 * LONGEST_PACKET)
            return fail_garbage(client, error);
        if (!stream_read(client->stream, &byte, 1, GDB_REPLY_TIMEOUT, error) ||
            !take_byte(client, byte, heard, error))
            return false;
    }
    return true;
}

bool gdb_client_send(GdbClient *client, const char *payload, GError **error)
{
    gdb_encode(client->frame, payload, strlen(payload));
    Nanoseconds deadline = clock_now() + GDB_REPLY_TIMEOUT;
    for (unsigned tries = 0; tries <= MOST_RETRIES; tries++) {
        Heard heard = HEARD_PACKET;
        if (!stream_write(client->stream, client->frame->str, client->frame->len, error))
            return false;
        while (heard == HEARD_PACKET && clock_now() < deadline) {
            if (!listen_until(client, deadline, &heard, error))
                return false;
        }
        if (heard != HEARD_NAK)
            return heard == HEARD_ACK || gdb_client_fail_silent(client, error);
    }
    return fail_garbage(client, error);
}

bool gdb_client_interrupt(GdbClient *client, GError **error)
{
    return send_byte(client, GDB_INTERRUPT, error);
}

bool gdb_client_receive(GdbClient *client, Nanoseconds deadline, const GString **packet,
                        GError **error)
{
    for (unsigned strays = 0; strays <= MOST_NOISE; strays++) {
        Heard heard;
        if (!listen_until(client, deadline, &heard, error))
            return false;
        *packet = heard == HEARD_PACKET ? client->decoder.payload : NULL;
        if (heard == HEARD_PACKET || heard == HEARD_NOTHING)
            return true;
    }
    return fail_garbage(client, error);
}
