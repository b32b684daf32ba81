/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Links that read the fuzzer's input, and time that never waits. */
#include "stand_ins.h"

#include "adapter/ftdi/chip.h"
#include "link/stream.h"
#include "link/usb_pipe.h"

#include <stdatomic.h>

static const uint8_t *next, *end;
static GQueue expected_sizes;

void wire_load(const uint8_t *bytes, size_t size)
{
    next = bytes;
    end = bytes + size;
    g_queue_clear(&expected_sizes);
}

static const uint8_t *take(size_t size, GError **error)
{
    if (size > (size_t)(end - next)) {
        next = end;
        error_set(error, ERROR_LINK, "the input has ended");
        return NULL;
    }
    next += size;
    return next - size;
}

STAND_IN(clock_now, Nanoseconds, void)
{
    static atomic_int_least64_t readings;
    return atomic_fetch_add(&readings, 1) * 50 * MILLISECOND;
}

/* One body serves all functions that do nothing, or only succeed, whatever their arguments. */
#define ONLY_SUCCEEDS(name) __typeof__(name) __wrap_##name __attribute__((alias("succeed")))

static uintptr_t succeed(void)
{
    return true;
}

ONLY_SUCCEEDS(clock_sleep);

ONLY_SUCCEEDS(stream_connect);
ONLY_SUCCEEDS(stream_close);
ONLY_SUCCEEDS(stream_has_input);
ONLY_SUCCEEDS(stream_write);

STAND_IN(stream_peer, const char *, G_GNUC_UNUSED const Stream *stream)
{
    return "the fuzzer";
}

STAND_IN(stream_read, bool, G_GNUC_UNUSED Stream *stream, void *bytes, size_t size,
         G_GNUC_UNUSED Nanoseconds timeout, GError **error)
{
    const uint8_t *taken = take(size, error);
    if (taken && size > 0)
        memcpy(bytes, taken, size);
    return taken;
}

STAND_IN(usb_device_choose, UsbDevice *, G_GNUC_UNUSED const UsbKind *kind,
         G_GNUC_UNUSED const UsbFilter *filter, G_GNUC_UNUSED GError **error)
{
    UsbDevice *device = usb_device_new((UsbId){0});
    UsbInterface bulk = {.name = g_strdup(""), .bulk_out = 1, .bulk_in = 0x81, .packet_size = 64};
    g_array_append_val(device->interfaces, bulk);
    device->frame = USB_FRAME;
    return device;
}

ONLY_SUCCEEDS(usb_pipe_open);
ONLY_SUCCEEDS(usb_pipe_close);
ONLY_SUCCEEDS(usb_pipe_drain);
ONLY_SUCCEEDS(usb_pipe_flush);
ONLY_SUCCEEDS(usb_pipe_write);

STAND_IN(usb_pipe_expect, void, G_GNUC_UNUSED UsbPipe *pipe, size_t size)
{
    g_queue_push_tail(&expected_sizes, GSIZE_TO_POINTER(size));
}

/* A byte gives the reply's size, plus one. 0 gives the size that the driver expects. */
STAND_IN(usb_pipe_read, bool, G_GNUC_UNUSED UsbPipe *pipe, GByteArray *reply,
         G_GNUC_UNUSED Nanoseconds timeout, GError **error)
{
    size_t expected = GPOINTER_TO_SIZE(g_queue_pop_head(&expected_sizes));
    const uint8_t *stated = take(1, error);
    if (!stated)
        return false;
    size_t size = *stated ? *stated - 1u : expected;
    const uint8_t *taken = take(size, error);
    if (taken)
        g_byte_array_append(g_byte_array_set_size(reply, 0), taken, size);
    return taken;
}

ONLY_SUCCEEDS(ftdi_chip_open);
ONLY_SUCCEEDS(ftdi_chip_close);
ONLY_SUCCEEDS(ftdi_chip_is_high_speed);
ONLY_SUCCEEDS(ftdi_chip_write);

STAND_IN(ftdi_chip_read, const uint8_t *, G_GNUC_UNUSED FtdiChip *chip, size_t size,
         G_GNUC_UNUSED Nanoseconds timeout, GError **error)
{
    return take(size, error);
}

void adapter_configure(Adapter *adapter, const char *name, const char *words)
{
    const AdapterSetting *setting = adapter->driver->settings;
    while (!g_str_equal(setting->name, name))
        setting++;
    g_auto(GStrv) split = g_strsplit(words, " ", -1);
    g_autoptr(GError) error = NULL;
    if (!setting->set(adapter, (const char *const *)split, &error))
        g_error("%s", error->message);
}
