/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What passes over the emulated probe's Unix socket (SOCK_SEQPACKET), which stands for the kernel's
 * device nodes. Each message is a header and a payload, in the machine's own byte order.
 *
 * A connection that has been opened as a usbfs node carries transfers and their completions. One
 * that has been opened as a hidraw node carries bare reports. Calls that need an answer at once
 * use a connection of their own, so that they never compete with a thread that reaps. */
#pragma once

#include <stdint.h>

enum {
    USB_MAX_TRANSFER = 256 * 1024
};

typedef enum {
    USB_OPEN_USBFS,  /* answer: `id` names the open node */
    USB_OPEN_HIDRAW, /* answer: the report descriptor */
    USB_CLAIM,       /* interface `number`, for the node `id` */
    USB_RELEASE,
    USB_RESET,
    USB_SUBMIT,     /* transfer `id` on endpoint `number`; answered when it completes */
    USB_DISCARD,    /* completes transfer `id` now, if it is still pending */
    USB_ADMINISTER, /* a JSON object of faults to set; answer: the probe's description */
} UsbMessageKind;

typedef struct {
    uint64_t id;
    uint32_t kind;
    int32_t status; /* of an answer: 0 or a negative errno */
    uint32_t number;
    uint32_t length; /* bytes to move, or moved; a setup packet is not counted */
    uint32_t add_zero_packet;
    uint32_t reserved;
} UsbMessage;
