/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of the J-Link driver share. */
#pragma once

#include "adapter/adapter.h"
#include "adapter/worker.h"
#include "link/usb_device.h"

#include <libjaylink/libjaylink.h>

/* The most bytes of each bit vector that a J-Link takes in one call. */
#define JLINK_VECTOR_SIZE 2048

typedef struct {
    Adapter adapter;

    int usb_address;     /* 0 to 3, or negative for any */
    unsigned jtag_style; /* 2 or 3, or 0 for what suits the hardware */

    UsbDevice *device;
    struct jaylink_context *library;
    struct jaylink_device_handle *handle;
    uint8_t capabilities[JAYLINK_DEV_EXT_CAPS_SIZE];
    struct jaylink_connection connection; /* its handle is 0 unless registered */
    enum jaylink_jtag_version jtag_version;
    size_t max_cycles; /* in one call */
    Worker *worker;
    bool is_lost; /* a call failed, and more would only wait for their timeouts */
} JLink;

extern const ClockLevel jlink_clocks;

/* Turns libjaylink's result into ERROR_LINK. */
bool jlink_check(JLink *link, int result, GError **error);
