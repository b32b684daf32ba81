/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A link that carries whole packets, in order. Every failure is ERROR_LINK. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

typedef struct PacketLink PacketLink;

/* An implementation has this as its first member. */
struct PacketLink {
    /* Does not wait for the reply, which has at most `reply_size` bytes before any padding. */
    bool (*send)(PacketLink *link, const uint8_t *packet, size_t size, size_t reply_size,
                 GError **error);
    /* Replaces the contents of `packet` with the next reply. */
    bool (*receive)(PacketLink *link, GByteArray *packet, Nanoseconds timeout, GError **error);
    void (*close)(PacketLink *link);
    size_t max_packet;
    Nanoseconds frame; /* one packet moves each way per frame (HID); 0 if not so bound */
};
