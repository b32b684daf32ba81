/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/usb/descriptors.h"

#include "base/bytes.h"

#include <linux/hid.h>
#include <linux/usb/ch9.h>

#define APPEND(out, ...)                                                                           \
    g_byte_array_append(out, (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__})
#define WORD(value) (value) & 0xff, (value) >> 8

enum {
    STRING_LANGUAGES,
    STRING_MANUFACTURER,
    STRING_PRODUCT,
    STRING_SERIAL,
    STRING_FIRST_INTERFACE,
};

enum {
    USB_2_0 = 0x0200,
    HID_1_11 = 0x0111,
    HID_DESCRIPTOR_SIZE = 9,
    US_ENGLISH = 0x0409,
    MAX_STRING_UNITS = 126,
    POWER_100_MILLIAMPERES = 50,
};

bool usb_is_hid(const UsbModel *model)
{
    return model->interfaces[0]->class == USB_CLASS_HID;
}

void usb_describe_device(const UsbModel *model, GByteArray *out)
{
    APPEND(out, USB_DT_DEVICE_SIZE, USB_DT_DEVICE, WORD(USB_2_0), USB_CLASS_PER_INTERFACE, 0, 0,
           USB_FULL_SPEED_PACKET, WORD(model->vendor_id), WORD(model->product_id),
           WORD(model->release), STRING_MANUFACTURER, STRING_PRODUCT, STRING_SERIAL, 1);
}

void usb_describe_reports(const UsbModel *model, GByteArray *out)
{
    unsigned page = model->hid_usage_page ?: 0xff00;
    APPEND(out, 0x06, WORD(page), 0x09, 0x01, 0xa1, 0x01); /* an application collection */
    APPEND(out, 0x15, 0x00, 0x26, 0xff, 0x00, 0x75, 0x08); /* of bytes */
    if (model->packet_size > UINT8_MAX)
        APPEND(out, 0x96, WORD(model->packet_size)); /* report count */
    else
        APPEND(out, 0x95, model->packet_size);
    APPEND(out, 0x09, 0x01, 0x81, 0x02, 0x09, 0x01, 0x91, 0x02, 0xc0); /* input, output, end */
}

static void describe_interface(const UsbModel *model, unsigned number, GByteArray *out)
{
    const UsbInterface *interface = model->interfaces[number];
    unsigned endpoints = interface->endpoints[2] ? 3 : 2;
    bool hid = interface->class == USB_CLASS_HID;

    APPEND(out, USB_DT_INTERFACE_SIZE, USB_DT_INTERFACE, number, 0, endpoints, interface->class,
           interface->subclass, interface->protocol,
           interface->name ? STRING_FIRST_INTERFACE + number : 0);
    if (hid) {
        g_autoptr(GByteArray) reports = g_byte_array_new();
        usb_describe_reports(model, reports);
        APPEND(out, HID_DESCRIPTOR_SIZE, HID_DT_HID, WORD(HID_1_11), 0, 1, HID_DT_REPORT,
               WORD(reports->len));
    }
    for (unsigned i = 0; i < endpoints; i++)
        APPEND(out, USB_DT_ENDPOINT_SIZE, USB_DT_ENDPOINT, interface->endpoints[i],
               hid ? USB_ENDPOINT_XFER_INT : USB_ENDPOINT_XFER_BULK, WORD(usb_endpoint_size(model)),
               hid ? 1 : 0);
}

void usb_describe_configuration(const UsbModel *model, GByteArray *out)
{
    g_autoptr(GByteArray) body = g_byte_array_new();
    unsigned count = 0;
    while (count < USB_MAX_INTERFACES && model->interfaces[count])
        describe_interface(model, count++, body);

    APPEND(out, USB_DT_CONFIG_SIZE, USB_DT_CONFIG, WORD(USB_DT_CONFIG_SIZE + body->len), count, 1,
           0, USB_CONFIG_ATT_ONE, POWER_100_MILLIAMPERES);
    g_byte_array_append(out, body->data, body->len);
}

static const char *find_string(const UsbModel *model, unsigned index)
{
    switch (index) {
    case STRING_MANUFACTURER:
        return model->manufacturer;
    case STRING_PRODUCT:
        return model->product;
    case STRING_SERIAL:
        return model->serial;
    default:
        index -= STRING_FIRST_INTERFACE;
        if (index >= USB_MAX_INTERFACES || !model->interfaces[index])
            return NULL;
        return model->interfaces[index]->name;
    }
}

static bool describe_string(const UsbModel *model, unsigned index, GByteArray *out)
{
    if (index == STRING_LANGUAGES) {
        APPEND(out, 4, USB_DT_STRING, WORD(US_ENGLISH));
        return true;
    }
    const char *text = find_string(model, index);
    if (!text)
        return false;

    glong count = 0;
    g_autofree gunichar2 *units = g_utf8_to_utf16(text, -1, NULL, &count, NULL);
    count = MIN(count, MAX_STRING_UNITS);
    APPEND(out, 2 + 2 * count, USB_DT_STRING);
    for (glong i = 0; i < count; i++)
        append_le(out, 2, units[i]);
    return true;
}

bool usb_describe(const UsbModel *model, const UsbSetup *setup, GByteArray *out)
{
    switch (setup->value >> 8) {
    case USB_DT_DEVICE:
        usb_describe_device(model, out);
        return true;
    case USB_DT_CONFIG:
        usb_describe_configuration(model, out);
        return true;
    case USB_DT_STRING:
        return describe_string(model, setup->value & 0xff, out);
    case HID_DT_REPORT:
        usb_describe_reports(model, out);
        return usb_is_hid(model);
    default:
        return false;
    }
}
