/* SPDX-License-Identifier: GPL-2.0-or-later */
/* FTDI's USB side: vendor requests, the two buffers of each channel, and the latency timer. */
#include "base/bytes.h"
#include "sim/usb/device.h"
#include "sim/usb/mpsse.h"

#include <linux/usb/ch9.h>

enum {
    RESET = 0x00,
    SET_MODEM_CONTROL = 0x01,
    SET_FLOW_CONTROL = 0x02,
    SET_BAUD_RATE = 0x03,
    SET_LINE_FORMAT = 0x04,
    GET_MODEM_STATUS = 0x05,
    SET_EVENT_CHARACTER = 0x06,
    SET_ERROR_CHARACTER = 0x07,
    SET_LATENCY = 0x09,
    GET_LATENCY = 0x0a,
    SET_BIT_MODE = 0x0b,
    GET_PINS = 0x0c,
};

enum {
    PURGE_BOTH,
    PURGE_COMMANDS,
    PURGE_RESULTS
};
enum {
    MODE_SERIAL = 0,
    MODE_MPSSE = 2
};
enum {
    STATUS = 0x6032,
    STATUS_SIZE = 2,
    DEFAULT_LATENCY_MS = 16
};

typedef struct {
    unsigned wired_channel;
    MpsseWiring wiring;
} FtdiVariant;

typedef struct {
    UsbDevice *device;
    unsigned number;
    uint8_t mode;
    Mpsse mpsse;
    HostLink *link;
    GByteArray *commands; /* not yet run */
    size_t on_the_way;    /* results that the link still holds */
    GByteArray *results;  /* not yet read */
    bool send_now;
    unsigned latency_ms;
    int64_t last_packet_us;
    guint timer;
} Channel;

typedef struct {
    Channel channels[USB_MAX_INTERFACES];
} Ftdi;

static size_t payload_size(const Channel *channel)
{
    return usb_endpoint_size(&channel->device->model) - STATUS_SIZE;
}

/* The last byte says whether the results are to be sent at once. */
static void deliver(void *context, const uint8_t *bytes, size_t size)
{
    Channel *channel = context;
    size--;
    channel->send_now |= bytes[size];
    channel->on_the_way -= size;
    if (size) {
        g_autoptr(GByteArray) results = usb_device_pass_reply(channel->device, bytes, size);
        g_byte_array_append(channel->results, results->data, results->len);
    }
    usb_device_poll(channel->device);
}

static void *create(UsbDevice *device)
{
    const FtdiVariant *variant = device->model.variant;
    Ftdi *ftdi = g_new0(Ftdi, 1);
    for (unsigned i = 0; i < USB_MAX_INTERFACES; i++) {
        Channel *channel = &ftdi->channels[i];
        *channel = (Channel){
            .device = device,
            .number = i,
            .mpsse = {.bench = device->bench, .is_h_series = device->model.high_speed},
            .link = usb_device_new_link(device, deliver, channel),
            .commands = g_byte_array_new(),
            .results = g_byte_array_new(),
            .latency_ms = DEFAULT_LATENCY_MS,
        };
    }
    ftdi->channels[variant->wired_channel].mpsse.wiring = variant->wiring;
    return ftdi;
}

static void destroy(void *self)
{
    Ftdi *ftdi = self;
    for (unsigned i = 0; i < USB_MAX_INTERFACES; i++) {
        Channel *channel = &ftdi->channels[i];
        g_clear_handle_id(&channel->timer, g_source_remove);
        host_link_free(channel->link);
        g_byte_array_unref(channel->commands);
        g_byte_array_unref(channel->results);
    }
    g_free(ftdi);
}

static bool take(void *self, unsigned interface, const uint8_t *packet, size_t size)
{
    Channel *channel = &((Ftdi *)self)->channels[interface];
    UsbDevice *device = channel->device;
    if (channel->mode != MODE_MPSSE) {
        breach(device->bench->breaches, "FTDI: data was written outside MPSSE mode");
        device->pins_driven = true;
        return true;
    }
    if (channel->commands->len + size > device->model.packet_size)
        return false;
    g_byte_array_append(channel->commands, packet, size);
    return true;
}

/* How many more results fit in the chip's buffer and the transfers that wait to empty it. */
static size_t result_room(const Channel *channel)
{
    const UsbModel *model = &channel->device->model;
    size_t packets =
        usb_device_read_room(channel->device, channel->number) / usb_endpoint_size(model);
    size_t capacity = model->packet_size + packets * payload_size(channel);
    size_t used = channel->on_the_way + channel->results->len;
    return capacity > used ? capacity - used : 0;
}

/* Runs commands until a packet of results is ready, so that each packet leaves when it would on a
 * real chip. False if the engine has no commands, or no room. */
static bool run_commands(Channel *channel)
{
    Mpsse *mpsse = &channel->mpsse;
    GByteArray *commands = channel->commands;
    size_t room = result_room(channel);
    if (room < MPSSE_MAX_STEP_OUTPUT || !mpsse_can_step(mpsse, commands->data, commands->len))
        return false;

    size_t enough = MIN(room - MPSSE_MAX_STEP_OUTPUT + 1, payload_size(channel));
    g_autoptr(GByteArray) results = g_byte_array_sized_new(USB_HIGH_SPEED_PACKET);
    size_t used = 0;
    host_link_begin(channel->link);
    do
        used += mpsse_step(mpsse, commands->data + used, results);
    while (!mpsse->send_now && results->len < enough &&
           mpsse_can_step(mpsse, commands->data + used, commands->len - used));
    g_byte_array_remove_range(commands, 0, used);

    channel->on_the_way += results->len;
    if (results->len || mpsse->send_now)
        append_le(results, 1, mpsse->send_now);
    mpsse->send_now = false;
    host_link_end(channel->link, results->data, results->len);
    return true;
}

static bool resume(void *self)
{
    Ftdi *ftdi = self;
    bool ran = false;
    for (unsigned i = 0; i < USB_MAX_INTERFACES; i++) {
        while (run_commands(&ftdi->channels[i]))
            ran = true;
    }
    return ran;
}

static gboolean latency_over(void *context)
{
    Channel *channel = context;
    channel->timer = 0;
    usb_device_poll(channel->device);
    return G_SOURCE_REMOVE;
}

/* Whether the latency timer has run out. If not, the device is polled again when it has. */
static bool waited_enough(Channel *channel)
{
    int64_t waited_ms =
        (g_get_monotonic_time() - channel->last_packet_us) / G_TIME_SPAN_MILLISECOND;
    if (waited_ms < channel->latency_ms) {
        if (!channel->timer)
            channel->timer = g_timeout_add(channel->latency_ms - waited_ms, latency_over, channel);
        return false;
    }
    const Bench *bench = channel->device->bench;
    if (bench->timeline->lockstep && channel->results->len)
        wire_wait(bench->wire, channel->latency_ms * MILLISECOND);
    return true;
}

static int give(void *self, unsigned interface, uint8_t *packet)
{
    Channel *channel = &((Ftdi *)self)->channels[interface];
    size_t size = MIN(channel->results->len, payload_size(channel));
    if (size < payload_size(channel)) {
        if (!channel->send_now && !waited_enough(channel))
            return USB_NAK;
        channel->send_now = false;
    }
    channel->last_packet_us = g_get_monotonic_time();
    store_le(packet, STATUS_SIZE, STATUS);
    if (size) {
        memcpy(packet + STATUS_SIZE, channel->results->data, size);
        g_byte_array_remove_range(channel->results, 0, size);
    }
    return STATUS_SIZE + size;
}

static void purge(Channel *channel, unsigned which)
{
    if (which != PURGE_RESULTS)
        g_byte_array_set_size(channel->commands, 0);
    if (which != PURGE_COMMANDS) {
        host_link_free(channel->link);
        channel->link = usb_device_new_link(channel->device, deliver, channel);
        channel->on_the_way = 0;
        channel->send_now = false;
        g_byte_array_set_size(channel->results, 0);
    }
}

static void set_mode(Channel *channel, uint8_t mode)
{
    UsbDevice *device = channel->device;
    if (mode == MODE_MPSSE && channel->number > 0 && !device->model.high_speed) {
        breach(device->bench->breaches, "FTDI: channel B of this chip has no MPSSE");
        return;
    }
    device->pins_driven |= mode != MODE_SERIAL;
    channel->mode = mode;
    purge(channel, PURGE_COMMANDS);
    mpsse_reset(&channel->mpsse);
}

static int control(void *self, const UsbSetup *setup, uint8_t *data)
{
    Ftdi *ftdi = self;
    unsigned number = MAX(setup->index & UINT8_MAX, 1) - 1; /* both 0 and 1 mean channel A */
    if (number >= USB_MAX_INTERFACES || !ftdi->channels[0].device->model.interfaces[number])
        return USB_STALL;

    Channel *channel = &ftdi->channels[number];
    switch (setup->request) {
    case RESET:
        purge(channel, setup->value);
        return 0;
    case SET_BIT_MODE:
        set_mode(channel, setup->value >> 8);
        return 0;
    case SET_LATENCY:
        channel->latency_ms = MAX(setup->value & UINT8_MAX, 1);
        g_clear_handle_id(&channel->timer, g_source_remove);
        return 0;
    case GET_LATENCY:
        data[0] = channel->latency_ms;
        return 1;
    case GET_PINS:
        data[0] = mpsse_pins(&channel->mpsse);
        return 1;
    case GET_MODEM_STATUS:
        store_le(data, STATUS_SIZE, STATUS);
        return STATUS_SIZE;
    case SET_MODEM_CONTROL:
        channel->device->pins_driven = true;
        return 0;
    case SET_FLOW_CONTROL:
    case SET_BAUD_RATE:
    case SET_LINE_FORMAT:
    case SET_EVENT_CHARACTER:
    case SET_ERROR_CHARACTER:
        return 0;
    default:
        return USB_STALL;
    }
}

static const UsbFirmware firmware = {.create = create,
                                     .destroy = destroy,
                                     .take = take,
                                     .give = give,
                                     .resume = resume,
                                     .control = control};

static const UsbInterface channel_a = {USB_CLASS_VENDOR_SPEC, 0xff, 0xff, {0x81, 0x02}, NULL};
static const UsbInterface channel_b = {USB_CLASS_VENDOR_SPEC, 0xff, 0xff, {0x83, 0x04}, NULL};

#define FT2232H                                                                                    \
    .release = 0x0700, .high_speed = true, .packet_size = 4096, .max_clock_hertz = 30000000,       \
    .interfaces = {&channel_a, &channel_b}
#define FT232H                                                                                     \
    .release = 0x0900, .high_speed = true, .packet_size = 1024, .max_clock_hertz = 30000000,       \
    .interfaces = {&channel_a}
#define FT2232D                                                                                    \
    .release = 0x0500, .packet_size = 128, .max_clock_hertz = 6000000,                             \
    .interfaces = {&channel_a, &channel_b}

#define MODEL(model_name, chip, vendor, id, maker, title, channel, ...)                            \
    {                                                                                              \
        .name = (model_name),                                                                      \
        chip,                                                                                      \
        .vendor_id = (vendor),                                                                     \
        .product_id = (id),                                                                        \
        .manufacturer = (maker),                                                                   \
        .product = (title),                                                                        \
        .serial = "FT000001",                                                                      \
        .firmware = &firmware,                                                                     \
        .variant = &(const FtdiVariant){channel, {__VA_ARGS__}},                                   \
    }

/* Each is wired like the product that it is named after. */
const UsbModel usb_ftdi_models[] = {
    MODEL("ft2232h", FT2232H, 0x0403, 0x6010, "FTDI", "FT2232H MiniModule", 0, WIRED_FOR_JTAG,
          .srst = {0x0020, 0}),
    MODEL("ft2232h-b", FT2232H, 0x0403, 0x6010, "SecuringHardware.com", "Tigard V1.1", 1,
          WIRED_FOR_JTAG, .srst = {0x0020, 0}, .trst = {0x0010, 0}),
    MODEL("ft2232h-swd", FT2232H, 0x0403, 0x6010, "FTDI", "FT2232H MiniModule", 0,
          WIRED_THROUGH_RESISTOR, .srst = {0x0010, 0}),
    MODEL("ft2232h-swd-buffer", FT2232H, 0x15ba, 0x002b, "Olimex",
          "Olimex OpenOCD JTAG ARM-USB-OCD-H", 0, WIRED_THROUGH_BUFFER, .srst = {0x0200, 0x0200},
          .swdio_enable = {0x0108, 0x0008}),
    MODEL("ft232h", FT232H, 0x0403, 0x6014, "FTDI", "UM232H", 0, WIRED_FOR_JTAG,
          .srst = {0x0200, 0}, .trst = {0x0100, 0}),
    MODEL("ft232h-swd", FT232H, 0x0403, 0x6014, "FTDI", "Single RS232-HS", 0,
          WIRED_THROUGH_RESISTOR, .srst = {0x0010, 0}),
    MODEL("ft2232d", FT2232D, 0x0403, 0xcff8, "Amontec", "Amontec JTAGkey", 0, WIRED_FOR_JTAG,
          .srst = {0x0a00, 0}, .trst = {0x0500, 0}),
    {0},
};
