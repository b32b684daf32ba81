/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a test can ask of an emulated probe, and do to it. */
#pragma once

#include "sim/usb/device.h"

typedef struct {
    bool denied; /* no permission to open the nodes */
    bool busy;   /* another program holds every interface */
    bool unplugged;
} UsbAccess;

/* Applies a JSON object with any of "denied", "busy", "unplugged", and "spoil" with "reply" (1 is
 * the next). Returns the probe's description as JSON for free(), or NULL if the request is
 * malformed. */
char *usb_administer(UsbDevice *device, UsbAccess *access, const uint8_t *request, size_t size);
