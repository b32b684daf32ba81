/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libftdi sets the chip up. The data goes past it, since it can keep only one read in flight. */
#include "adapter/ftdi/chip.h"

#include "link/usb_pipe.h"

#include <ftdi.h>

enum {
    VENDOR_FTDI = 0x0403,
    VENDOR_OLIMEX = 0x15BA,
    RELEASE_FT2232C = 0x0500,

    STATUS_SIZE = 2,  /* at the start of every USB packet */
    LATENCY_MS = 255, /* every stream asks for its reply, so the timer would only make noise */
    READS_IN_FLIGHT = 8,
    READ_SIZE = 16384,
};

/* The chips that have an MPSSE, by bcdDevice, and on how many channels. */
static const struct {
    uint16_t release;
    unsigned channels;
} models[] = {
    {RELEASE_FT2232C, 1}, {0x0700, 2}, {0x0800, 2}, {0x0900, 1}, {0x2800, 2}, {0x2900, 2},
    {0x3000, 2},          {0x3100, 2}, {0x3200, 1}, {0x3300, 1}, {0x3600, 2},
};

struct FtdiChip {
    struct ftdi_context *library;
    UsbPipe *pipe;
    size_t packet_size;
    bool high_speed;
    GByteArray *packets;
    GByteArray *received; /* without status bytes */
    size_t taken;         /* from its start, by the last read */
};

static unsigned mpsse_channels(const UsbDevice *device)
{
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++)
        if (models[i].release == device->release)
            return models[i].channels;
    return 0;
}

static bool recognizes(const UsbDevice *device)
{
    return (device->id.vendor == VENDOR_FTDI || device->id.vendor == VENDOR_OLIMEX) &&
           mpsse_channels(device) > 0;
}

const UsbKind ftdi_kind = {.name = "FTDI", .recognizes = recognizes, .is_general_purpose = true};

static bool start_mpsse(struct ftdi_context *library, const UsbDevice *device, unsigned channel)
{
    return ftdi_set_interface(library, INTERFACE_A + channel) == 0 &&
           ftdi_usb_open_bus_addr(library, device->bus, device->address) == 0 &&
           ftdi_set_latency_timer(library, LATENCY_MS) == 0 &&
           ftdi_set_bitmode(library, 0, BITMODE_RESET) == 0 &&
           ftdi_set_bitmode(library, 0, BITMODE_MPSSE) == 0 && ftdi_tcioflush(library) == 0;
}

FtdiChip *ftdi_chip_open(const UsbFilter *filter, unsigned channel, GError **error)
{
    g_autoptr(UsbDevice) device = usb_device_choose(&ftdi_kind, filter, error);
    if (!device)
        return NULL;
    const UsbInterface *interface = channel < MIN(mpsse_channels(device), device->interfaces->len)
                                        ? usb_device_interface(device, channel)
                                        : NULL;
    if (!interface || !interface->bulk_in) {
        error_set(error, ERROR_UNSUPPORTED, "channel %u of the device %04x:%04x has no MPSSE",
                  channel, device->id.vendor, device->id.product);
        return NULL;
    }

    struct ftdi_context *library = ftdi_new();
    if (!library || !start_mpsse(library, device, channel)) {
        g_autofree char *reason = g_strdup(ftdi_get_error_string(library));
        ftdi_free(library);
        usb_pipe_explain(device, interface, reason, error);
        return NULL;
    }

    FtdiChip *chip = g_new(FtdiChip, 1);
    *chip = (FtdiChip){
        .library = library,
        .pipe = usb_pipe_borrow(library->usb_ctx, library->usb_dev, interface),
        .packet_size = interface->packet_size,
        .high_speed = device->release != RELEASE_FT2232C,
        .packets = g_byte_array_new(),
        .received = g_byte_array_new(),
    };
    for (unsigned i = 0; i < READS_IN_FLIGHT; i++)
        usb_pipe_expect(chip->pipe, READ_SIZE);
    return chip;
}

void ftdi_chip_close(FtdiChip *chip)
{
    usb_pipe_close(chip->pipe);
    ftdi_usb_close(chip->library);
    ftdi_free(chip->library);
    g_byte_array_unref(chip->packets);
    g_byte_array_unref(chip->received);
    g_free(chip);
}

bool ftdi_chip_is_high_speed(const FtdiChip *chip)
{
    return chip->high_speed;
}

void ftdi_chip_write(FtdiChip *chip, const GByteArray *commands)
{
    usb_pipe_write(chip->pipe, commands->data, commands->len);
}

static bool receive(FtdiChip *chip, Nanoseconds timeout, GError **error)
{
    GByteArray *packets = chip->packets;
    if (!usb_pipe_read(chip->pipe, packets, timeout, error))
        return false;
    usb_pipe_expect(chip->pipe, READ_SIZE);
    for (size_t at = 0; at + STATUS_SIZE < packets->len; at += chip->packet_size)
        g_byte_array_append(chip->received, packets->data + at + STATUS_SIZE,
                            MIN(packets->len - at, chip->packet_size) - STATUS_SIZE);
    return true;
}

const uint8_t *ftdi_chip_read(FtdiChip *chip, size_t size, Nanoseconds timeout, GError **error)
{
    g_byte_array_remove_range(chip->received, 0, chip->taken);
    chip->taken = 0;

    /* A chip with nothing to say still sends its status, so USB itself never times out. */
    Nanoseconds deadline = clock_now() + timeout;
    for (unsigned late_reads = 0; chip->received->len < size;) {
        if (!receive(chip, timeout, error))
            return NULL;
        if (clock_now() > deadline && ++late_reads > READS_IN_FLIGHT &&
            chip->received->len < size) {
            usb_error_silent(error);
            return NULL;
        }
    }
    chip->taken = size;
    return chip->received->data;
}
