/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CMSIS-DAP over bulk endpoints (v2) and HID reports (v1), with the quirks of real firmware. */
#include "sim/probe/cmsis_dap.h"
#include "sim/usb/descriptors.h"
#include "sim/usb/replies.h"

#include <linux/usb/ch9.h>

enum {
    TRANSFER_ABORT = 0x07, /* the one command without a response */
    SPARE_SLOTS = 2,       /* in a Debug Probe's ring, beyond the packets that it reports */
};

typedef struct {
    CmsisDapFirmware commands;
    bool terminates_full_responses; /* with a zero-length packet */
    bool runs_empty_requests;       /* a zero-length packet runs what was left in the buffer */
    bool shares_response_length;    /* a response that had to queue gets the newest one's length */
    bool loses_last_slot;           /* the request that fills the ring is overwritten */
    bool merges_requests;           /* one that comes before the last response is read is lost */
} DapVariant;

typedef struct {
    UsbDevice *device;
    const DapVariant *variant;
    CmsisDap *processor;
    UsbReplies *replies;
    GByteArray *request, *previous_request;
} Dap;

static void *create(UsbDevice *device)
{
    const UsbModel *model = &device->model;
    const DapVariant *variant = model->variant;
    Dap *dap = g_new0(Dap, 1);
    dap->device = device;
    dap->variant = variant;
    CmsisDapModel processor = {
        .vendor = model->manufacturer,
        .product = model->product,
        .serial = model->serial,
        .packet_size = model->packet_size,
        .packet_count = model->packet_count,
        .max_clock_hertz = model->max_clock_hertz,
        .firmware = variant->commands,
    };
    processor.firmware.lacks_atomic_commands |= device->bench->settings.lacks_atomic_commands;
    dap->processor = cmsis_dap_new(device->bench, &processor);
    dap->replies = usb_replies_new(device, model->packet_size + variant->terminates_full_responses);
    if (usb_is_hid(model))
        dap->replies->padded_size = model->packet_size;
    dap->request = g_byte_array_new();
    dap->previous_request = g_byte_array_new();
    return dap;
}

static void destroy(void *self)
{
    Dap *dap = self;
    cmsis_dap_free(dap->processor);
    usb_replies_free(dap->replies);
    g_byte_array_unref(dap->request);
    g_byte_array_unref(dap->previous_request);
    g_free(dap);
}

static void run(Dap *dap, const GByteArray *request)
{
    Breaches *breaches = dap->device->bench->breaches;
    unsigned count = dap->device->model.packet_count;
    if (request->data[0] != TRANSFER_ABORT) {
        if (dap->variant->loses_last_slot && dap->replies->owed + 1 >= count + SPARE_SLOTS) {
            breach(breaches, "CMSIS-DAP: this firmware loses the request that fills its ring");
            return;
        }
        if (dap->variant->merges_requests && dap->replies->owed > 0) {
            breach(breaches, "CMSIS-DAP: this firmware loses a request that follows too closely");
            return;
        }
        if (++dap->replies->owed > count)
            breach(breaches, "CMSIS-DAP: more than %u requests are in flight", count);
    }
    cmsis_dap_submit(dap->processor, dap->replies->link, request->data, request->len);
}

/* A request ends with a short packet, or when it has filled the buffer. One that ends with a full
 * packet before that waits for more. */
static bool take(void *self, G_GNUC_UNUSED unsigned interface, const uint8_t *packet, size_t size)
{
    Dap *dap = self;
    const UsbModel *model = &dap->device->model;
    g_byte_array_append(dap->request, packet, size);
    if (size == usb_endpoint_size(model) && dap->request->len < model->packet_size)
        return true;

    if (dap->request->len) {
        g_byte_array_unref(dap->previous_request);
        dap->previous_request = dap->request;
        dap->request = g_byte_array_new();
        run(dap, dap->previous_request);
    } else if (dap->variant->runs_empty_requests) {
        breach(dap->device->bench->breaches,
               "CMSIS-DAP: this firmware takes a zero-length packet for a command");
        if (dap->previous_request->len)
            run(dap, dap->previous_request);
    }
    return true;
}

static void misapply_newest_length(Dap *dap)
{
    GByteArray *next = g_queue_peek_head(&dap->replies->arrived);
    const GByteArray *newest = g_queue_peek_tail(&dap->replies->arrived);
    if (!next || next->len == newest->len)
        return;
    breach(dap->device->bench->breaches,
           "CMSIS-DAP: this firmware gives queued responses the length of the newest");
    usb_reply_resize(next, newest->len);
}

static int give(void *self, G_GNUC_UNUSED unsigned interface, uint8_t *packet)
{
    Dap *dap = self;
    int size = usb_replies_give(dap->replies, packet);
    if (size != USB_NAK && !dap->replies->given && dap->variant->shares_response_length)
        misapply_newest_length(dap);
    return size;
}

static const UsbFirmware firmware = {
    .create = create, .destroy = destroy, .take = take, .give = give};

static const UsbInterface bulk = {USB_CLASS_VENDOR_SPEC, 0, 0, {0x04, 0x85}, "CMSIS-DAP v2"};
static const UsbInterface hid = {USB_CLASS_HID, 0, 0, {0x81, 0x01}, "CMSIS-DAP v1"};
static const UsbInterface disk = {USB_CLASS_MASS_STORAGE, 0x06, 0x50, {0x02, 0x82}, "USB_MSC"};
static const UsbInterface unnamed_bulk = {USB_CLASS_VENDOR_SPEC, 0, 0, {0x02, 0x83}, NULL};

/* The firmware rounds the period up to whole delay loops, and then to whole steps of its PIO. */
static uint32_t debugprobe_clock(uint32_t hertz)
{
    const uint32_t system_khz = 125000, cycles_per_bit = 4;
    uint32_t half_period = MAX((system_khz * 500 + hertz - 1) / hertz, 2);
    uint32_t khz = MAX(system_khz / (2 * half_period), 1);
    uint32_t divider = ((system_khz + khz - 1) / khz + cycles_per_bit - 1) / cycles_per_bit;
    return system_khz * 1000 / (cycles_per_bit * divider);
}

#define MODEL(model_name, size, count, ...)                                                        \
    {.name = (model_name),                                                                         \
     .packet_size = (size),                                                                        \
     .packet_count = (count),                                                                      \
     .firmware = &firmware,                                                                        \
     __VA_ARGS__}
#define VARIANT(...) .variant = (&(const DapVariant){__VA_ARGS__})
#define COMMANDS(...) .commands = {.protocol_version = __VA_ARGS__}
/* Firmware that is built on Arm's reference code from before version 2.1.2. */
#define OLD_REFERENCE(...) COMMANDS(__VA_ARGS__, .overshoots = true)

#define GENERIC                                                                                    \
    .vendor_id = 0xc251, .product_id = 0xf00a, .release = 0x0100, .manufacturer = "ocdprof",       \
    .product = "Emulated CMSIS-DAP", .serial = "DAP00001"
#define DAPLINK                                                                                    \
    .vendor_id = 0x0d28, .product_id = 0x0204, .release = 0x1000, .manufacturer = "Arm",           \
    .product = "DAPLink CMSIS-DAP", .serial = "0240000034544e45001b00028aa9001a2011000097969900"
#define DEBUGPROBE(firmware_release)                                                               \
    .vendor_id = 0x2e8a, .product_id = 0x000c, .release = (firmware_release),                      \
    .manufacturer = "Raspberry Pi", .product = "Debug Probe (CMSIS-DAP)",                          \
    .serial = "E6614103E7000001", .interfaces = {&bulk}
#define DEBUGPROBE_2                                                                               \
    OLD_REFERENCE("2.0.0", .lacks_jtag = true, .delay_excess = 2,                                  \
                  .round_clock = debugprobe_clock),                                                \
        .runs_empty_requests = true
#define FREE_DAP                                                                                   \
    .vendor_id = 0x6666, .product_id = 0x9930, .release = 0x0101, .manufacturer = "Alex Taradov",  \
    .product = "Generic CMSIS-DAP Adapter", .serial = "F4EEDA90",                                  \
    VARIANT(COMMANDS("2.0.0", .lacks_atomic_commands = true, .counts_first_try = true))

const UsbModel usb_dap_models[] = {
    MODEL("cmsis-dap", 64, 4, GENERIC, .interfaces = {&bulk},
          VARIANT(OLD_REFERENCE("2.1.0", .has_swo = true))),
    MODEL("cmsis-dap-hs", 512, 4, GENERIC, .interfaces = {&bulk}, .high_speed = true,
          VARIANT(OLD_REFERENCE("2.1.0", .has_swo = true))),
    MODEL("cmsis-dap-1024", 1024, 4, GENERIC, .interfaces = {&bulk}, .high_speed = true,
          VARIANT(COMMANDS("2.1.2", .has_swo = true))),
    MODEL("cmsis-dap-hid", 64, 4, GENERIC, .interfaces = {&hid},
          VARIANT(OLD_REFERENCE("1.2.0", .has_swo = true))),
    MODEL("cmsis-dap-1.0", 64, 1, GENERIC, .interfaces = {&hid},
          VARIANT(COMMANDS("1.0", .lacks_atomic_commands = true, .lacks_swd_sequence = true))),
    MODEL("edbg", 512, 4, .vendor_id = 0x03eb, .product_id = 0x2111, .release = 0x0101,
          .manufacturer = "Atmel Corp.", .product = "EDBG CMSIS-DAP",
          .serial = "ATML2130021800000001", .interfaces = {&hid}, .high_speed = true,
          VARIANT(COMMANDS("03.25.01B6", .lacks_atomic_commands = true, .forgets_clock = true,
                           .needs_reconnect = true))),
    MODEL("daplink", 64, 4, DAPLINK, .interfaces = {&disk, &bulk},
          VARIANT(OLD_REFERENCE("2.1.0", .lacks_jtag = true))),
    MODEL("daplink-0254", 64, 4, DAPLINK, .interfaces = {&disk, &bulk}, .max_clock_hertz = 1800000,
          VARIANT(OLD_REFERENCE("0254", .lacks_jtag = true))),
    MODEL("daplink-hid", 64, 1, DAPLINK, .interfaces = {&hid},
          VARIANT(OLD_REFERENCE("2.1.0", .lacks_jtag = true, .delay_excess = 1.0 / 3))),
    MODEL("free-dap", 64, 2, FREE_DAP, .interfaces = {&bulk}),
    MODEL("free-dap-hid", 64, 2, FREE_DAP, .interfaces = {&hid}, .hid_usage_page = 0x01),
    MODEL("orbtrace", 508, 1, .vendor_id = 0x1209, .product_id = 0x3443, .release = 0x0100,
          .manufacturer = "Orbcode", .product = "Orbtrace", .serial = "0BB7ACE000000001",
          .interfaces = {&bulk}, .high_speed = true,
          VARIANT(COMMANDS("2.1.0", .lacks_atomic_commands = true, .misplaces_mismatch = true),
                  .terminates_full_responses = true)),
    MODEL("wch-link", 64, 4, .vendor_id = 0x1a86, .product_id = 0x8012, .release = 0x0209,
          .manufacturer = "wch.cn", .product = "WCH-Link", .serial = "0001A0000001",
          .interfaces = {&unnamed_bulk}, VARIANT(OLD_REFERENCE("2.0.0"))),
    MODEL("debugprobe-1.0.1", 64, 2, DEBUGPROBE(0x0101),
          VARIANT(COMMANDS("2.0.0", .lacks_jtag = true, .lacks_atomic_commands = true,
                           .claims_atomic_commands = true, .delay_excess = 2,
                           .round_clock = debugprobe_clock),
                  .merges_requests = true)),
    MODEL("debugprobe-2.2.3", 64, 2, DEBUGPROBE(0x0223),
          VARIANT(DEBUGPROBE_2, .shares_response_length = true)),
    MODEL("debugprobe-2.3.0", 64, 6, DEBUGPROBE(0x0230),
          VARIANT(DEBUGPROBE_2, .loses_last_slot = true)),
    MODEL("debugprobe-fork", 64, 6, GENERIC, .interfaces = {&bulk}, VARIANT(DEBUGPROBE_2)),
    MODEL("debugprobe", 64, 6, DEBUGPROBE(0x0231), VARIANT(DEBUGPROBE_2)),
    {0},
};
