/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Packets over a pair of bulk endpoints, one reply to each request. */
#pragma once

#include "link/packet.h"
#include "link/usb_device.h"

/*
 * Lower `max_packet` to the device's own packet size once that is known: a request of that size
 * needs no mark at its end. A shorter one may get a zero appended.
 */
PacketLink *bulk_link_open(const UsbDevice *device, const UsbInterface *interface, GError **error);
