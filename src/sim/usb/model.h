/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an emulated probe is: its USB identity, and the firmware behind its endpoints. */
#pragma once

#include "sim/timeline.h"

typedef struct UsbDevice UsbDevice;

enum {
    USB_MAX_INTERFACES = 2,
    USB_FULL_SPEED_PACKET = 64,
    USB_HIGH_SPEED_PACKET = 512,
    USB_NAK = -1,
    USB_STALL = -2,
};

typedef struct {
    uint8_t type, request;
    uint16_t value, index, length;
} UsbSetup;

/* Firmware sees single packets, as it does on a real bus. */
typedef struct {
    void *(*create)(UsbDevice *device);
    void (*destroy)(void *self);

    /* Gets an OUT packet. False is a NAK: the packet will be offered again. */
    bool (*take)(void *self, unsigned interface, const uint8_t *packet, size_t size);

    /* Fills in an IN packet. Returns its size, or USB_NAK. */
    int (*give)(void *self, unsigned interface, uint8_t *packet);

    /* The same for the trace endpoint, if there is one. */
    int (*give_trace)(void *self, uint8_t *packet);

    /* Optional: goes on with work that waited for the host. Returns whether it did any. */
    bool (*resume)(void *self);

    /* Optional: a vendor request. Returns how many bytes it put in `data`, or USB_STALL. */
    int (*control)(void *self, const UsbSetup *setup, uint8_t *data);
} UsbFirmware;

typedef struct {
    uint8_t class, subclass, protocol;
    uint8_t endpoints[3]; /* in descriptor order; a third is for trace */
    const char *name;
} UsbInterface;

typedef struct {
    const char *name;
    uint16_t vendor_id, product_id, release;
    const char *manufacturer, *product, *serial;
    bool high_speed;
    const UsbInterface *interfaces[USB_MAX_INTERFACES];
    uint16_t hid_usage_page;  /* 0 for the first of those that vendors define */
    unsigned packet_size;     /* bytes: the most that one reply holds, or FTDI's buffer */
    unsigned packet_count;    /* requests that the probe holds; 0 if it has no such limit */
    uint32_t max_clock_hertz; /* of SWD */
    const UsbFirmware *firmware;
    const void *variant; /* the firmware's own settings */
} UsbModel;

/* Each table ends with a row that has no name. */
extern const UsbModel usb_dap_models[], usb_stlink_models[], usb_ftdi_models[], usb_jlink_models[];

static inline unsigned usb_endpoint_size(const UsbModel *model)
{
    return model->high_speed ? USB_HIGH_SPEED_PACKET : USB_FULL_SPEED_PACKET;
}
