/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "link/hid.h"

#include "base/bytes.h"

#include <errno.h>
#include <hidapi.h>
#include <string.h>

enum {
    FIRST_VENDOR_USAGE_PAGE = 0xFF00,
    USUAL_REPORT_SIZE = 64,
    MAX_REPORT_SIZE = 1024,
    MAX_STALE_REPORTS = 256,
    DRAIN_TIMEOUT_MS = 10,

    /* Report descriptor items (HID 1.11, 6.2.2). */
    ITEM_SIZE_MASK = 0x03,
    ITEM_OUTPUT = 0x90,
    ITEM_REPORT_COUNT = 0x94,
};

typedef struct {
    PacketLink link;
    hid_device *device;
} HidLink;

static char *sysfs_path(const char *node, const char *below)
{
    g_autofree char *name = g_path_get_basename(node);
    return g_build_filename("/sys/class/hidraw", name, below, NULL);
}

/* hidapi does not tell the port, but the node's place in sysfs does. NULL if it is not on USB. */
static char *locate(const char *node)
{
    g_autofree char *path = sysfs_path(node, NULL);
    g_autofree char *place = g_file_read_link(path, NULL);
    g_auto(GStrv) parts =
        g_regex_split_simple("/(\\d+-[\\d.]+):\\d+\\.\\d+/", place ? place : "", 0, 0);
    return g_strv_length(parts) > 1 ? g_strdup(parts[1]) : NULL;
}

static char *from_wide(const wchar_t *wide)
{
    g_autofree char *text =
        wide ? g_ucs4_to_utf8((const gunichar *)wide, -1, NULL, NULL, NULL) : NULL;
    return usb_printable(text);
}

static UsbDevice *device_at(GPtrArray *devices, const char *location,
                            const struct hid_device_info *info)
{
    for (unsigned i = 0; i < devices->len; i++) {
        UsbDevice *device = devices->pdata[i];
        if (g_str_equal(device->location, location))
            return device;
    }
    UsbDevice *device = usb_device_new((UsbId){info->vendor_id, info->product_id});
    device->release = info->release_number;
    device->product = from_wide(info->product_string);
    device->serial = from_wide(info->serial_number);
    device->location = g_strdup(location);
    g_ptr_array_add(devices, device);
    return device;
}

static void add_nodes(GPtrArray *devices, const struct hid_device_info *list, unsigned lowest_page)
{
    for (const struct hid_device_info *info = list; info; info = info->next) {
        g_autofree char *location = locate(info->path);
        if (!location || info->usage_page < lowest_page)
            continue;
        UsbDevice *device = device_at(devices, location, info);
        if (!device->hid_path)
            device->hid_path = g_strdup(info->path);
    }
}

/*
 * The list is in order of interface. Where a probe has several, the first with a vendor's usage
 * page takes commands. free-dap has only one, and declares another page.
 */
void hid_scan(GPtrArray *devices)
{
    struct hid_device_info *list = hid_enumerate(0, 0);
    add_nodes(devices, list, FIRST_VENDOR_USAGE_PAGE);
    add_nodes(devices, list, 0);
    hid_free_enumeration(list);
    hid_exit();
}

/* Firmware ignores a request that is not a whole report, so the size cannot be asked of it. */
static size_t output_report_size(const char *node)
{
    g_autofree char *path = sysfs_path(node, "device/report_descriptor");
    g_autofree char *contents = NULL;
    size_t size = 0, count = 0;
    if (!g_file_get_contents(path, &contents, &size, NULL))
        return USUAL_REPORT_SIZE;

    const uint8_t *items = (const uint8_t *)contents;
    for (size_t at = 0; at < size;) {
        unsigned tag = items[at] & ~ITEM_SIZE_MASK;
        unsigned data_size = (1u << (items[at] & ITEM_SIZE_MASK)) / 2;
        if (tag == ITEM_OUTPUT || at + data_size >= size)
            break;
        if (tag == ITEM_REPORT_COUNT)
            count = load_le(items + at + 1, data_size);
        at += 1 + data_size;
    }
    return CLAMP(count, USUAL_REPORT_SIZE, MAX_REPORT_SIZE);
}

static bool hid_send(PacketLink *link, const uint8_t *packet, size_t size,
                     G_GNUC_UNUSED size_t reply_size, GError **error)
{
    uint8_t report[1 + MAX_REPORT_SIZE] = {0}; /* after the report's number */
    memcpy(report + 1, packet, size);
    if (hid_write(((HidLink *)link)->device, report, 1 + link->max_packet) >= 0)
        return true;
    usb_error_unplugged(error);
    return false;
}

/* -1 if the device is gone, 0 if nothing came. */
static int read_report(HidLink *hid, uint8_t *report, int timeout_ms)
{
    int size;
    do {
        errno = 0;
        size = hid_read_timeout(hid->device, report, hid->link.max_packet, timeout_ms);
    } while (size < 0 && errno == EINTR);
    return size;
}

static bool hid_receive(PacketLink *link, GByteArray *packet, Nanoseconds timeout, GError **error)
{
    g_byte_array_set_size(packet, link->max_packet);
    int size = read_report((HidLink *)link, packet->data, timeout / MILLISECOND);
    g_byte_array_set_size(packet, MAX(size, 0));
    if (size < 0)
        usb_error_unplugged(error);
    else if (size == 0)
        usb_error_silent(error);
    return size > 0;
}

static void hid_link_close(PacketLink *link)
{
    hid_close(((HidLink *)link)->device);
    g_free(link);
}

static Nanoseconds report_interval(const UsbDevice *device)
{
    for (unsigned i = 0; i < device->interfaces->len; i++) {
        const UsbInterface *interface = usb_device_interface(device, i);
        if (interface->class_code == USB_CLASS_HID && interface->interval > 0)
            return interface->interval;
    }
    return device->frame;
}

/* The probe may still hold replies that an earlier program did not wait for. */
static void drain(HidLink *hid)
{
    uint8_t report[MAX_REPORT_SIZE];
    for (unsigned i = 0; i < MAX_STALE_REPORTS; i++)
        if (read_report(hid, report, DRAIN_TIMEOUT_MS) <= 0)
            break;
}

static void explain(const UsbDevice *device, int cause, GError **error)
{
    if (cause == EACCES || cause == EPERM)
        usb_error_denied(device, error);
    else if (cause == EBUSY)
        usb_error_busy(device, error);
    else
        error_set(error, ERROR_LINK, "cannot open %s: %s", device->hid_path, g_strerror(cause));
    hid_exit();
}

PacketLink *hid_link_open(const UsbDevice *device, GError **error)
{
    /* The node is gone while another program has the interface through libusb. */
    if (!device->hid_path) {
        usb_error_busy(device, error);
        return NULL;
    }
    hid_device *opened = hid_open_path(device->hid_path);
    if (!opened) {
        explain(device, errno, error);
        return NULL;
    }

    HidLink *hid = g_new(HidLink, 1);
    *hid = (HidLink){
        .link = {hid_send, hid_receive, hid_link_close,
                 .max_packet = output_report_size(device->hid_path),
                 .frame = report_interval(device)},
        .device = opened,
    };
    drain(hid);
    return &hid->link;
}
