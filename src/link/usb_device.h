/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is plugged into USB, as plain data, and the choice of one device among it. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "link/usb_filter.h"

#define USB_FRAME MILLISECOND
#define USB_MICROFRAME (USB_FRAME / 8)

enum {
    USB_CLASS_UNSPECIFIED = 0x00,
    USB_CLASS_HID = 0x03,
    USB_CLASS_VENDOR = 0xFF,
};

typedef struct {
    uint8_t number, class_code;
    char *name;
    uint8_t bulk_out, bulk_in; /* the first endpoint of each kind; 0 if there is none */
    uint8_t second_bulk_in;    /* for trace; likewise */
    unsigned packet_size;      /* of `bulk_in` */
    Nanoseconds interval;      /* between polls of its interrupt endpoint; 0 if there is none */
} UsbInterface;

/* Strings are printable, and empty if unknown. */
typedef struct {
    UsbId id;
    uint16_t release; /* bcdDevice */
    char *product, *serial;
    char *location; /* BUS-PORT[.PORT]... */
    uint8_t bus, address;
    Nanoseconds frame;  /* a frame, or at high speed a microframe */
    GArray *interfaces; /* UsbInterface; empty in a build without libusb */
    char *hid_path;     /* the node of the HID interface for commands, or NULL */
} UsbDevice;

/* A family of probes. */
typedef struct {
    const char *name;
    bool (*recognizes)(const UsbDevice *device);
    bool is_general_purpose; /* it need not be a probe at all, and its pins may go anywhere */
} UsbKind;

/* The strings start as NULL. */
UsbDevice *usb_device_new(UsbId id);
void usb_device_free(UsbDevice *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UsbDevice, usb_device_free)

/* A device's own string, made safe for a terminal. Accepts NULL. */
char *usb_printable(const char *text);

/* The same for a serial. An older ST-Link's is raw bytes, which every tool shows in hexadecimal. */
char *usb_spell_serial(const char *bytes, size_t size);

/* UsbDevice, in order of location, also those that we may not open. The array frees them. */
GPtrArray *usb_devices(GError **error);

/* Whether it has the serial, product name and location that `filter` asks for. */
bool usb_device_is_wanted(const UsbDevice *device, const UsbFilter *filter);

/*
 * The one device that `filter` leaves of that kind. IDs in the filter stand in for the kind's own
 * test. ERROR_LINK, with a list of what is there, if that is none or several.
 */
UsbDevice *usb_device_choose(const UsbKind *kind, const UsbFilter *filter, GError **error);

static inline const UsbInterface *usb_device_interface(const UsbDevice *device, unsigned index)
{
    return &g_array_index(device->interfaces, UsbInterface, index);
}

/* The first interface with a bulk endpoint each way, or NULL. */
const UsbInterface *usb_device_bulk_interface(const UsbDevice *device);

/* What can go wrong with any probe, each with the next thing to try. All set ERROR_LINK. */
void usb_error_denied(const UsbDevice *device, GError **error);
void usb_error_busy(const UsbDevice *device, GError **error);
void usb_error_unplugged(GError **error);
void usb_error_silent(GError **error);
