/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CMSIS-DAP probes on USB: how to know one, which interface to use, and what its firmware lacks. */
#include "adapter/cmsis_dap/probe.h"
#include "link/bulk.h"
#include "link/hid.h"

/* The kernel drops the HID reports that wait beyond a few dozen. */
#define MOST_REPORTS_IN_FLIGHT 30

static const UsbId debugprobe = {0x2E8A, 0x000C};

/* WCH-Link in Arm mode, whose names do not say what it is. */
static const UsbId unmarked[] = {{0x1A86, 0x8011}, {0x1A86, 0x8012}, {0x2A86, 0x8011}};

static bool has_id(const UsbDevice *device, UsbId id)
{
    return device->id.vendor == id.vendor && device->id.product == id.product;
}

/* The specification asks for the first spelling in the product's name or in the interface's. */
static bool is_marked(const char *name)
{
    return strstr(name, "CMSIS-DAP") || strstr(name, "CMSIS_DAP");
}

static bool recognizes(const UsbDevice *device)
{
    for (unsigned i = 0; i < device->interfaces->len; i++)
        if (is_marked(usb_device_interface(device, i)->name))
            return true;
    for (size_t i = 0; i < G_N_ELEMENTS(unmarked); i++)
        if (has_id(device, unmarked[i]))
            return true;
    return is_marked(device->product);
}

const UsbKind cmsis_dap_kind = {.name = "CMSIS-DAP", .recognizes = recognizes};

static bool choose_device(Probe *probe, GError **error)
{
    probe->device = usb_device_choose(&cmsis_dap_kind, &probe->adapter.usb, error);
    return probe->device != NULL;
}

/* An interface without the mark may be a trace port or a bridge, so it is only the last resort. */
static const UsbInterface *find_bulk_interface(const Probe *probe, bool needs_mark)
{
    for (unsigned i = 0; i < probe->device->interfaces->len; i++) {
        const UsbInterface *interface = usb_device_interface(probe->device, i);
        bool is_meant = probe->usb_interface >= 0 ? interface->number == probe->usb_interface
                                                  : !needs_mark || is_marked(interface->name);
        if (is_meant && interface->bulk_out && interface->bulk_in)
            return interface;
    }
    return NULL;
}

static PacketLink *open_bulk(G_GNUC_UNUSED const Probe *probe, GError **error)
{
#ifdef HAVE_LIBUSB
    const UsbInterface *interface =
        find_bulk_interface(probe, true) ?: find_bulk_interface(probe, false);
    if (interface)
        return bulk_link_open(probe->device, interface, error);
    error_set(error, ERROR_UNSUPPORTED,
              "this probe has no CMSIS-DAP v2 interface; try 'cmsis-dap backend hid'");
#else
    error_set(error, ERROR_UNSUPPORTED, "CMSIS-DAP v2 needs a build with libusb");
#endif
    return NULL;
}

static bool has_hid(const UsbDevice *device)
{
    for (unsigned i = 0; i < device->interfaces->len; i++)
        if (usb_device_interface(device, i)->class_code == USB_CLASS_HID)
            return true;
    return device->hid_path;
}

static PacketLink *open_hid(G_GNUC_UNUSED const Probe *probe, GError **error)
{
#ifdef HAVE_HIDAPI
    if (has_hid(probe->device))
        return hid_link_open(probe->device, error);
    error_set(error, ERROR_UNSUPPORTED,
              "this probe has no HID interface; try 'cmsis-dap backend usb_bulk'");
#else
    error_set(error, ERROR_UNSUPPORTED, "CMSIS-DAP v1 needs a build with hidapi");
#endif
    return NULL;
}

PacketLink *probe_open_bulk(Probe *probe, GError **error)
{
    return choose_device(probe, error) ? open_bulk(probe, error) : NULL;
}

PacketLink *probe_open_hid(Probe *probe, GError **error)
{
    return choose_device(probe, error) ? open_hid(probe, error) : NULL;
}

PacketLink *probe_open_usb(Probe *probe, GError **error)
{
    if (!choose_device(probe, error))
        return NULL;
    bool use_bulk = find_bulk_interface(probe, true) || !has_hid(probe->device);
    return (use_bulk ? open_bulk : open_hid)(probe, error);
}

/* Its firmware's version is in bcdDevice. */
static void apply_debugprobe_quirks(Probe *probe, uint16_t version)
{
    Channel *channel = probe->channel;
    if (version <= 0x0231) /* it takes a loop of 3 cycles for one of 1 */
        probe->delay_scale = 3;
    channel->mixes_up_lengths = version < 0x0230;
    if (version >= 0x0200)
        return;
    /* It lacks the atomic commands that it claims, and loses a request that follows another. */
    channel->can_bundle = false;
    channel->packet_count = 1;
    g_warning("this Debug Probe's firmware is slow; update it to version 2 or later");
}

void probe_apply_quirks(Probe *probe)
{
    Channel *channel = probe->channel;
    const UsbDevice *device = probe->device;
    if (device && has_id(device, debugprobe))
        apply_debugprobe_quirks(probe, device->release);
    if (channel->link->frame)
        channel->packet_count = MIN(channel->packet_count, MOST_REPORTS_IN_FLIGHT);
    if (probe->one_at_a_time)
        channel->packet_count = 1;
}
