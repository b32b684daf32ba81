/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Packets as HID reports, through hidapi. */
#pragma once

#include "link/packet.h"
#include "link/usb_device.h"

/* Gives each UsbDevice its `hid_path`, and appends the HID devices that are not yet listed. */
void hid_scan(GPtrArray *devices);

/* Requests are padded to `max_packet`, the size of a report, and replies have that size. */
PacketLink *hid_link_open(const UsbDevice *device, GError **error);
