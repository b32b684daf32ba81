/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A probe on the bus. Like a host controller, it cuts transfers into packets for the firmware and
 * joins the firmware's packets into transfers. */
#pragma once

#include "sim/probe/host_link.h"
#include "sim/usb/model.h"

typedef struct {
    void *owner;
    uint64_t id;
    uint8_t endpoint;     /* 0 for a control transfer */
    size_t length;        /* of an IN transfer: the room that the host has */
    bool add_zero_packet; /* of an OUT transfer that ends with a full packet */
    GByteArray *data;     /* what goes out, after any setup packet; then what came in */
    size_t moved;
} UsbTransfer;

/* `status` is 0 or a negative errno. The transfer is freed afterwards. The callback may submit. */
typedef void UsbCompleted(const UsbTransfer *transfer, int status);

typedef enum {
    SPOIL_NOTHING,
    SPOIL_SHORT,
    SPOIL_OVERSIZED,
    SPOIL_GARBLED,
    SPOIL_SILENT,
} UsbSpoil;

struct UsbDevice {
    const Bench *bench;
    UsbModel model; /* with the user's settings applied */
    SimTime round_trip;
    SimTime frame; /* 0 unless packets move on frame boundaries */

    uint64_t replies; /* so far */
    UsbSpoil spoil;
    uint64_t spoil_at; /* the value of `replies` at which it happens */
    bool pins_driven;  /* an FTDI chip has had an output since the simulator started */

    /* Private. */
    void *firmware;
    UsbCompleted *completed;
    GQueue reads[USB_MAX_INTERFACES], writes[USB_MAX_INTERFACES], trace_reads;
    bool polling;
    bool answered; /* the host has read something since it last wrote */
};

/* The model is copied; what it points to must outlive the device. */
UsbDevice *usb_device_new(const Bench *bench, const UsbModel *model, UsbCompleted *completed);

/* No transfer may be pending. Accepts NULL. */
void usb_device_free(UsbDevice *device);

/* For the host's side. */

/* Restarts the firmware. */
void usb_device_reset(UsbDevice *device);

/* The interface that has the endpoint, or -1. */
int usb_device_interface(const UsbDevice *device, uint8_t endpoint);

/* Takes over `transfer.data`. The endpoint must exist. */
void usb_device_submit(UsbDevice *device, UsbTransfer transfer);

/* Completes the transfer with ENOENT, if it is pending. */
void usb_device_discard(UsbDevice *device, const void *owner, uint64_t id);

/* Drops all of the owner's transfers without completing them. */
void usb_device_abandon(UsbDevice *device, const void *owner);

/* For firmware. */

/* Moves packets until both directions NAK. Call it when a timer has made something ready. */
void usb_device_poll(UsbDevice *device);

/* The IN transfers that wait on an interface, and the bytes that they have room for. */
unsigned usb_device_reads(const UsbDevice *device, unsigned interface);
size_t usb_device_read_room(const UsbDevice *device, unsigned interface);

/* A link with the device's timing. */
HostLink *usb_device_new_link(UsbDevice *device, HostLinkDeliver *deliver, void *context);

/* Counts a reply and returns a copy, damaged if its turn has come. A lost reply is empty. */
GByteArray *usb_device_pass_reply(UsbDevice *device, const uint8_t *reply, size_t size);
