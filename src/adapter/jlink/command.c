/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Commands and replies, which are streams of bytes on a pair of bulk endpoints. */
#include "adapter/jlink/probe.h"
#include "base/bytes.h"

#define TIMEOUT (2 * SECOND)

/* The opcode, a zero, and the number of cycles. */
#define SHIFT_HEADER_SIZE 4
#define SHIFT_DONE 0

/* Takes the next `size` bytes of the reply, however the probe has cut it into transfers. */
static bool receive(JLink *link, uint8_t *bytes, size_t size, GError **error)
{
    g_autoptr(GByteArray) piece = g_byte_array_new();
    for (unsigned empty = 0; link->input->len < size; empty += piece->len == 0) {
        if (empty > 1)
            return fail(error, ERROR_LINK, "the probe's reply is short");
        /* A byte more leaves room for the empty packet that ends a reply of whole packets. */
        usb_pipe_expect(link->pipe, size - link->input->len + 1);
        if (!usb_pipe_read(link->pipe, piece, TIMEOUT, error))
            return false;
        g_byte_array_append(link->input, piece->data, piece->len);
    }
    if (size > 0) {
        memcpy(bytes, link->input->data, size);
        g_byte_array_remove_range(link->input, 0, size);
    }
    return true;
}

static bool check_end(JLink *link, GError **error)
{
    link->is_lost |= link->input->len > 0;
    return !link->is_lost || fail(error, ERROR_LINK, "the probe's reply is oversized");
}

bool jlink_begin(JLink *link, const uint8_t *request, size_t size, uint8_t *reply,
                 size_t reply_size, GError **error)
{
    if (link->is_lost)
        return fail(error, ERROR_LINK, "the probe's replies are out of step");
    usb_pipe_write(link->pipe, request, size);
    link->is_lost = !(reply_size > 0 ? receive(link, reply, reply_size, error)
                                     : usb_pipe_flush(link->pipe, TIMEOUT, error));
    return !link->is_lost;
}

bool jlink_finish(JLink *link, uint8_t *reply, size_t reply_size, GError **error)
{
    link->is_lost = !receive(link, reply, reply_size, error);
    return !link->is_lost && check_end(link, error);
}

bool jlink_call(JLink *link, const uint8_t *request, size_t size, uint8_t *reply, size_t reply_size,
                GError **error)
{
    return jlink_begin(link, request, size, reply, reply_size, error) && check_end(link, error);
}

bool jlink_shift(JLink *link, const uint8_t *control, const uint8_t *out, uint8_t *in,
                 uint16_t cycles, GError **error)
{
    bool has_status = link->adapter.transport == TRANSPORT_SWD || link->has_jtag_3;
    size_t size = (cycles + 7) / 8;
    uint8_t request[SHIFT_HEADER_SIZE + 2 * JLINK_VECTOR_SIZE], reply[JLINK_VECTOR_SIZE + 1];
    store_le(request, 2, has_status ? JLINK_SHIFT_WITH_STATUS : JLINK_SHIFT);
    store_le(request + 2, 2, cycles);
    memcpy(request + SHIFT_HEADER_SIZE, control, size);
    memcpy(request + SHIFT_HEADER_SIZE + size, out, size);
    if (!jlink_call(link, request, SHIFT_HEADER_SIZE + 2 * size, reply, size + has_status, error))
        return false;
    memcpy(in, reply, size);
    return !has_status || reply[size] == SHIFT_DONE ||
           fail(error, ERROR_LINK, "the probe's reply is garbled, or it failed with status 0x%02x",
                reply[size]);
}
