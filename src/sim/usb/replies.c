/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/usb/replies.h"

enum {
    POISON = 0xa5
};

void usb_reply_resize(GByteArray *reply, size_t size)
{
    size_t old_size = reply->len;
    g_byte_array_set_size(reply, size);
    if (size > old_size)
        memset(reply->data + old_size, POISON, size - old_size);
}

static void deliver(void *context, const uint8_t *bytes, size_t size)
{
    UsbReplies *replies = context;
    GByteArray *reply = usb_device_pass_reply(replies->device, bytes, size);
    if (reply->len == size && size < replies->padded_size)
        usb_reply_resize(reply, replies->padded_size);

    if (reply->len) {
        g_queue_push_tail(&replies->arrived, reply);
    } else {
        g_byte_array_unref(reply);
        replies->owed--;
    }
    usb_device_poll(replies->device);
}

UsbReplies *usb_replies_new(UsbDevice *device, size_t terminate_below)
{
    UsbReplies *replies = g_new0(UsbReplies, 1);
    replies->device = device;
    replies->link = usb_device_new_link(device, deliver, replies);
    replies->terminate_below = terminate_below;
    return replies;
}

void usb_replies_free(UsbReplies *replies)
{
    host_link_free(replies->link);
    g_queue_clear_full(&replies->arrived, (GDestroyNotify)g_byte_array_unref);
    g_free(replies);
}

void usb_replies_send(UsbReplies *replies, const GByteArray *reply)
{
    replies->owed += reply->len > 0;
    host_link_end(replies->link, reply->data, reply->len);
}

bool usb_replies_blocked(const UsbReplies *replies)
{
    return replies->owed > usb_device_reads(replies->device, 0);
}

int usb_replies_give(UsbReplies *replies, uint8_t *packet)
{
    GByteArray *reply = g_queue_peek_head(&replies->arrived);
    if (!reply)
        return USB_NAK;

    size_t full = usb_endpoint_size(&replies->device->model);
    size_t size = MIN(reply->len - replies->given, full);
    memcpy(packet, reply->data + replies->given, size);
    replies->given += size;
    if (size && replies->given == reply->len)
        replies->owed--;
    if (size < full || (replies->given == reply->len && reply->len >= replies->terminate_below)) {
        g_byte_array_unref(g_queue_pop_head(&replies->arrived));
        replies->given = 0;
    }
    return size;
}
