/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of the J-Link driver share. */
#pragma once

#include "adapter/adapter.h"
#include "adapter/worker.h"
#include "link/usb_pipe.h"

/* The most bytes of each bit vector that a J-Link takes in one call. */
#define JLINK_VECTOR_SIZE 2048

enum {
    JLINK_GET_VERSION = 0x01,
    JLINK_SET_SPEED = 0x05,
    JLINK_GET_STATE = 0x07,
    JLINK_SET_TARGET_POWER = 0x08,
    JLINK_REGISTER = 0x09,
    JLINK_GET_SPEEDS = 0xC0,
    JLINK_SELECT_INTERFACE = 0xC7,
    JLINK_SHIFT = 0xCE,
    JLINK_SHIFT_WITH_STATUS = 0xCF,
    JLINK_GET_FREE_MEMORY = 0xD4,
    JLINK_SRST_LOW = 0xDC,
    JLINK_SRST_HIGH = 0xDD,
    JLINK_TRST_LOW = 0xDE,
    JLINK_TRST_HIGH = 0xDF,
    JLINK_GET_CAPABILITIES = 0xE8,
    JLINK_GET_EXTENDED_CAPABILITIES = 0xED,
    JLINK_GET_HARDWARE_VERSION = 0xF0,
};

typedef struct {
    Adapter adapter;

    int usb_address;     /* 0 to 3, or negative for any */
    unsigned jtag_style; /* 2 or 3, or 0 for what suits the hardware */

    UsbDevice *device;
    UsbPipe *pipe;
    GByteArray *input; /* received and not yet taken */
    uint32_t capabilities;
    uint16_t connection; /* its handle, or 0 unless registered */
    bool has_jtag_3;     /* a JTAG shift ends with a status */
    size_t max_cycles;   /* in one call */
    Worker *worker;
    bool is_lost; /* a call failed, and more would only wait for their timeouts */
} JLink;

extern const ClockLevel jlink_clocks;

/* Sends a command and waits for its reply, if it has one. Every failure is ERROR_LINK. */
bool jlink_call(JLink *link, const uint8_t *request, size_t size, uint8_t *reply, size_t reply_size,
                GError **error);

/* The same in two steps, for a reply whose start gives its length. */
bool jlink_begin(JLink *link, const uint8_t *request, size_t size, uint8_t *reply,
                 size_t reply_size, GError **error);
bool jlink_finish(JLink *link, uint8_t *reply, size_t reply_size, GError **error);

/* Makes up to max_cycles. `control` is TMS on JTAG; on SWD a 1 drives SWDIO. */
bool jlink_shift(JLink *link, const uint8_t *control, const uint8_t *out, uint8_t *in,
                 uint16_t cycles, GError **error);
