/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's part: the usbfs and hidraw nodes of one device, served on a Unix socket. */
#pragma once

#include "sim/usb/device.h"

typedef struct UsbNodes UsbNodes;

/* Makes the device too. `path` must not exist. */
UsbNodes *usb_nodes_new(const Bench *bench, const UsbModel *model, const char *path,
                        GError **error);

/* Removes the socket. Accepts NULL. */
void usb_nodes_free(UsbNodes *nodes);

/* Unplugging hangs up on every open node, and the firmware loses its state. */
void usb_nodes_set_plugged(UsbNodes *nodes, bool plugged);
