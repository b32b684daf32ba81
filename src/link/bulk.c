/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A message that fills its last USB packet has no visible end. Some firmware then sends, or waits
 * for, an empty packet; other firmware sends none, and takes one for a command. This suits both.
 */
#include "link/bulk.h"

#include "link/usb_pipe.h"

#include <string.h>

#define LARGEST_PACKET 16384

typedef struct {
    PacketLink link;
    UsbPipe *pipe;
    size_t endpoint_size;
    GQueue reply_sizes; /* of the requests in flight */
    GByteArray *piece;
} BulkLink;

static bool bulk_send(PacketLink *link, const uint8_t *packet, size_t size, size_t reply_size,
                      G_GNUC_UNUSED GError **error)
{
    BulkLink *bulk = (BulkLink *)link;
    bool needs_end = size < link->max_packet && size % bulk->endpoint_size == 0;
    g_autofree uint8_t *padded = memcpy(g_malloc0(size + 1), packet, size);
    usb_pipe_write(bulk->pipe, padded, size + needs_end);
    usb_pipe_expect(bulk->pipe, reply_size);
    g_queue_push_tail(&bulk->reply_sizes, GSIZE_TO_POINTER(reply_size));
    return true;
}

/* An empty packet uses up a read. Later replies then meet the reads that were sized for others. */
static bool bulk_receive(PacketLink *link, GByteArray *packet, Nanoseconds timeout, GError **error)
{
    BulkLink *bulk = (BulkLink *)link;
    size_t expected = GPOINTER_TO_SIZE(g_queue_pop_head(&bulk->reply_sizes));
    g_byte_array_set_size(packet, 0);
    for (bool is_first = true;; is_first = false) {
        if (!usb_pipe_read(bulk->pipe, bulk->piece, timeout, error))
            return false;
        size_t size = bulk->piece->len;
        g_byte_array_append(packet, bulk->piece->data, size);
        if (packet->len >= expected || size % bulk->endpoint_size != 0 || (size == 0 && !is_first))
            return true;
        usb_pipe_expect(bulk->pipe, expected);
    }
}

static void bulk_close(PacketLink *link)
{
    BulkLink *bulk = (BulkLink *)link;
    usb_pipe_close(bulk->pipe);
    g_queue_clear(&bulk->reply_sizes);
    g_byte_array_unref(bulk->piece);
    g_free(bulk);
}

PacketLink *bulk_link_open(const UsbDevice *device, const UsbInterface *interface, GError **error)
{
    UsbPipe *pipe = usb_pipe_open(device, interface, error);
    if (!pipe)
        return NULL;
    usb_pipe_drain(pipe);

    BulkLink *bulk = g_new(BulkLink, 1);
    *bulk = (BulkLink){
        .link = {bulk_send, bulk_receive, bulk_close, .max_packet = LARGEST_PACKET},
        .pipe = pipe,
        .piece = g_byte_array_new(),
        .endpoint_size = interface->packet_size,
    };
    return &bulk->link;
}
