/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The IN side of a probe that answers in messages, each of which starts a new USB packet. */
#pragma once

#include "sim/usb/device.h"

typedef struct {
    UsbDevice *device;
    HostLink *link;
    size_t
        terminate_below; /* a shorter reply that ends with a full packet gets a zero-length one */
    size_t padded_size;  /* a shorter reply is filled up with poison */
    unsigned owed;       /* replies that are on their way or unread; the firmware counts up */
    GQueue arrived;      /* of GByteArray, oldest first */
    size_t given;        /* bytes of the oldest */
} UsbReplies;

UsbReplies *usb_replies_new(UsbDevice *device, size_t terminate_below);
void usb_replies_free(UsbReplies *replies);

/* Cuts a reply, or fills it up with poison. */
void usb_reply_resize(GByteArray *reply, size_t size);

/* Ends the request that host_link_begin() began. An empty reply is none. */
void usb_replies_send(UsbReplies *replies, const GByteArray *reply);

/* Whether a reply has no transfer waiting for it, so that simple firmware would block. */
bool usb_replies_blocked(const UsbReplies *replies);

/* As UsbFirmware.give. */
int usb_replies_give(UsbReplies *replies, uint8_t *packet);
