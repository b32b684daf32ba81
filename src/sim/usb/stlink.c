/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ST-Link's USB side. The firmware takes one command at a time, and blocks on an unread reply. */
#include "sim/usb/replies.h"
#include "sim/usb/stlink_commands.h"

#include <linux/usb/ch9.h>

typedef struct {
    const Bench *bench;
    Stlink *stlink;
    UsbReplies *replies;
    GByteArray *input; /* a command that waits for its data */
} StlinkUsb;

static void *create(UsbDevice *device)
{
    StlinkUsb *usb = g_new0(StlinkUsb, 1);
    usb->bench = device->bench;
    usb->stlink = stlink_new(device->bench, device->model.variant);
    usb->replies = usb_replies_new(device, 0);
    usb->input = g_byte_array_new();
    return usb;
}

static void destroy(void *self)
{
    StlinkUsb *usb = self;
    stlink_free(usb->stlink);
    usb_replies_free(usb->replies);
    g_byte_array_unref(usb->input);
    g_free(usb);
}

static bool take(void *self, G_GNUC_UNUSED unsigned interface, const uint8_t *packet, size_t size)
{
    StlinkUsb *usb = self;
    if (usb_replies_blocked(usb->replies))
        return false;
    if (!usb->input->len && size != STLINK_COMMAND_SIZE) {
        breach(usb->bench->breaches, "ST-Link: a command must be a packet of %d bytes",
               STLINK_COMMAND_SIZE);
        return true;
    }

    g_byte_array_append(usb->input, packet, size);
    size_t expected = STLINK_COMMAND_SIZE + stlink_data_size(usb->stlink, usb->input->data);
    if (usb->input->len < expected)
        return true;
    if (usb->input->len > expected)
        breach(usb->bench->breaches, "ST-Link: more data came than the command announced");

    g_autoptr(GByteArray) reply = g_byte_array_new();
    host_link_begin(usb->replies->link);
    stlink_run(usb->stlink, usb->input->data, reply);
    usb_replies_send(usb->replies, reply);
    g_byte_array_set_size(usb->input, 0);
    return true;
}

static int give(void *self, G_GNUC_UNUSED unsigned interface, uint8_t *packet)
{
    return usb_replies_give(((StlinkUsb *)self)->replies, packet);
}

static int give_trace(void *self, uint8_t *packet)
{
    StlinkUsb *usb = self;
    size_t size =
        stlink_take_trace(usb->stlink, packet, usb_endpoint_size(&usb->replies->device->model));
    return size ? (int)size : USB_NAK;
}

static const UsbFirmware firmware = {
    .create = create, .destroy = destroy, .take = take, .give = give, .give_trace = give_trace};

static const UsbInterface v2 = {USB_CLASS_VENDOR_SPEC, 0xff, 0xff, {0x81, 0x02, 0x83}, "ST Link"};
static const UsbInterface v2_1 = {
    USB_CLASS_VENDOR_SPEC, 0xff, 0xff, {0x81, 0x01, 0x82}, "ST-Link Debug"};
static const UsbInterface disk = {
    USB_CLASS_MASS_STORAGE, 0x06, 0x50, {0x83, 0x03}, "ST-Link mass storage"};

#define MODEL(model_name, id, ...)                                                                 \
    .name = (model_name), .vendor_id = 0x0483, .product_id = (id), .release = 0x0100,              \
    .manufacturer = "STMicroelectronics", .packet_size = 6144, .firmware = &firmware,              \
    .variant = &(const StlinkVersion)                                                              \
    {                                                                                              \
        .vendor_id = 0x0483, .product_id = (id), __VA_ARGS__                                       \
    }
#define V2 .product = "STM32 STLink", .max_clock_hertz = 4000000

/* Early boot loaders give the 12 bytes of the serial number as characters, not as hex digits. */
#define RAW_SERIAL "H\u00ffp\x06IeQV2!\x10g"

const UsbModel usb_stlink_models[] = {
    {MODEL("stlink-v2", 0x3748, .major = 2, .jtag = 37, .other = 7, .starts_in_dfu = true), V2,
     .serial = "066EFF485550755187000001", .interfaces = {&v2}},
    {MODEL("stlink-v2-old", 0x3748, .major = 2, .jtag = 29, .other = 7, .starts_in_dfu = true), V2,
     .serial = RAW_SERIAL, .interfaces = {&v2}},
    {MODEL("stlink-v2-j17", 0x3748, .major = 2, .jtag = 17, .other = 4, .starts_in_dfu = true), V2,
     .serial = RAW_SERIAL, .interfaces = {&v2}},
    {MODEL("stlink-v2-1", 0x374b, .major = 2, .jtag = 37, .other = 26), V2,
     .serial = "0670FF484957847167000001", .interfaces = {&v2_1, &disk}},
    {MODEL("stlink-v2-slow", 0x374a, .major = 2, .jtag = 37, .other = 26,
           .item_time = 100 * MICROSECOND, .verifies_writes = true),
     V2, .serial = "0671FF484957847167000001", .interfaces = {&v2_1, &disk}},
    {MODEL("stlink-v3", 0x374e, .major = 3, .jtag = 8, .other = 3, .batch_stops_at_error = true),
     .product = "STLINK-V3", .max_clock_hertz = 24000000, .high_speed = true,
     .serial = "003A00283438510C00000001", .interfaces = {&v2_1, &disk}},
    {0},
};
