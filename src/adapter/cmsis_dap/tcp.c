/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CMSIS-DAP packets over TCP, each behind a header. */
#include "adapter/cmsis_dap/probe.h"
#include "base/bytes.h"
#include "link/stream.h"

enum {
    SIGNATURE = 0x00504144, /* "DAP" */
    LENGTH_AT = 4,
    TYPE_AT = 6,
    HEADER_SIZE = 8,
    TYPE_REQUEST = 1,
    TYPE_RESPONSE = 2,
    MAX_PAYLOAD = 1024,
};

typedef struct {
    PacketLink link;
    Stream *stream;
} TcpLink;

static bool send_packet(PacketLink *link, const uint8_t *packet, size_t size,
                        G_GNUC_UNUSED size_t reply_size, GError **error)
{
    uint8_t framed[HEADER_SIZE + MAX_PAYLOAD];
    store_le(framed, 4, SIGNATURE);
    store_le(framed + LENGTH_AT, 2, size);
    store_le(framed + TYPE_AT, 2, TYPE_REQUEST);
    memcpy(framed + HEADER_SIZE, packet, size);
    return stream_write(((TcpLink *)link)->stream, framed, HEADER_SIZE + size, error);
}

static bool receive_packet(PacketLink *link, GByteArray *packet, Nanoseconds timeout,
                           GError **error)
{
    Stream *stream = ((TcpLink *)link)->stream;
    uint8_t header[HEADER_SIZE];
    if (!stream_read(stream, header, sizeof header, timeout, error))
        return false;
    size_t size = load_le(header + LENGTH_AT, 2);
    if (load_le(header, 4) != SIGNATURE || header[TYPE_AT] != TYPE_RESPONSE || size > MAX_PAYLOAD)
        return fail(error, ERROR_LINK, "the server's reply is not CMSIS-DAP over TCP");
    g_byte_array_set_size(packet, size);
    return stream_read(stream, packet->data, size, timeout, error);
}

static void close_link(PacketLink *link)
{
    stream_close(((TcpLink *)link)->stream);
    g_free(link);
}

PacketLink *probe_open_tcp(Probe *probe, GError **error)
{
    if (!probe->host) {
        error_set(error, ERROR_INVALID, "say where the probe is with 'cmsis-dap tcp host'");
        return NULL;
    }
    Stream *stream = stream_connect(probe->host, probe->port, error);
    if (!stream)
        return NULL;
    TcpLink *tcp = g_new0(TcpLink, 1);
    tcp->link = (PacketLink){.send = send_packet,
                             .receive = receive_packet,
                             .close = close_link,
                             .max_packet = MAX_PAYLOAD};
    tcp->stream = stream;
    return &tcp->link;
}
