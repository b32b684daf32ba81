/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding devices through libusb. */
#pragma once

#include "link/usb_device.h"

/* Appends a UsbDevice for everything that has an interface such as probes have. */
bool usb_scan(GPtrArray *devices, GError **error);
