/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "link/usb_device.h"

#include "link/hid.h"
#include "link/usb_scan.h"

#include <string.h>

static void clear_interface(void *interface)
{
    g_free(((UsbInterface *)interface)->name);
}

UsbDevice *usb_device_new(UsbId id)
{
    UsbDevice *device = g_new0(UsbDevice, 1);
    device->id = id;
    device->frame = USB_FRAME;
    device->interfaces = g_array_new(false, false, sizeof(UsbInterface));
    g_array_set_clear_func(device->interfaces, clear_interface);
    return device;
}

void usb_device_free(UsbDevice *device)
{
    if (!device)
        return;
    g_free(device->product);
    g_free(device->serial);
    g_free(device->location);
    g_free(device->hid_path);
    g_array_unref(device->interfaces);
    g_free(device);
}

char *usb_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    GString *printable = g_string_new(NULL);
    for (const char *at = g_strchomp(valid); *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(printable, g_unichar_isprint(character) ? character : '?');
    }
    return g_string_free(printable, false);
}

char *usb_spell_serial(const char *bytes, size_t size)
{
    g_autoptr(GString) hex = g_string_new(NULL);
    bool is_text = true;
    for (size_t i = 0; i < size; i++) {
        is_text &= g_ascii_isprint(bytes[i]) != 0;
        g_string_append_printf(hex, "%02X", (uint8_t)bytes[i]);
    }
    return is_text ? g_strndup(bytes, size) : g_strdup(hex->str);
}

static int compare_locations(const void *a, const void *b)
{
    return strverscmp((*(UsbDevice *const *)a)->location, (*(UsbDevice *const *)b)->location);
}

GPtrArray *usb_devices(G_GNUC_UNUSED GError **error)
{
    g_autoptr(GPtrArray) devices = g_ptr_array_new_with_free_func((GDestroyNotify)usb_device_free);
#ifdef HAVE_LIBUSB
    if (!usb_scan(devices, error))
        return NULL;
#endif
#ifdef HAVE_HIDAPI
    hid_scan(devices);
#endif
    g_ptr_array_sort(devices, compare_locations);
    return g_steal_pointer(&devices);
}

static bool is_given(const char *text)
{
    return text && *text;
}

static bool has_ids(const UsbFilter *filter)
{
    return filter->ids && filter->ids->len > 0;
}

static bool is_of_kind(const UsbDevice *device, const UsbKind *kind, const UsbFilter *filter)
{
    if (!has_ids(filter))
        return kind->recognizes(device);
    for (unsigned i = 0; i < filter->ids->len; i++) {
        UsbId id = g_array_index(filter->ids, UsbId, i);
        if (id.vendor == device->id.vendor && id.product == device->id.product)
            return true;
    }
    return false;
}

/* A J-Link pads its serial with zeros that are not on its label. */
static bool same_serial(const char *a, const char *b)
{
    return *a && g_ascii_strcasecmp(a + strspn(a, "0"), b + strspn(b, "0")) == 0;
}

bool usb_device_is_wanted(const UsbDevice *device, const UsbFilter *filter)
{
    return (!is_given(filter->serial) || same_serial(device->serial, filter->serial)) &&
           (!is_given(filter->product) || g_str_equal(device->product, filter->product)) &&
           (!is_given(filter->location) || g_str_equal(device->location, filter->location));
}

static void append_device(GString *list, const UsbDevice *device)
{
    g_string_append_printf(list, "\n  %04x:%04x \"%s\", serial \"%s\", location %s",
                           device->id.vendor, device->id.product, device->product, device->serial,
                           device->location);
}

static char *describe_filter(const UsbFilter *filter)
{
    GString *text = g_string_new(NULL);
    if (has_ids(filter) && filter->ids->len == 1) {
        UsbId id = g_array_index(filter->ids, UsbId, 0);
        g_string_append_printf(text, " with ID %04x:%04x", id.vendor, id.product);
    }
    if (is_given(filter->product))
        g_string_append_printf(text, " named \"%s\"", filter->product);
    if (is_given(filter->serial))
        g_string_append_printf(text, " with serial \"%s\"", filter->serial);
    if (is_given(filter->location))
        g_string_append_printf(text, " at location %s", filter->location);
    return g_string_free(text, false);
}

static void report_none(const UsbKind *kind, const UsbFilter *filter, const GString *others,
                        GError **error)
{
    g_autofree char *wish = describe_filter(filter);
    if (others->len > 0)
        error_set(error, ERROR_LINK, "no %s probe%s found; change the config to one of these:%s",
                  kind->name, wish, others->str);
    else
        error_set(error, ERROR_LINK,
                  "no %s probe%s found; check the USB cable, and see 'adapter list' for the probes "
                  "that are attached",
                  kind->name, wish);
}

UsbDevice *usb_device_choose(const UsbKind *kind, const UsbFilter *filter, GError **error)
{
    g_autoptr(GPtrArray) devices = usb_devices(error);
    if (!devices)
        return NULL;

    g_autoptr(GString) matches = g_string_new(NULL);
    g_autoptr(GString) others = g_string_new(NULL);
    unsigned count = 0, chosen = 0;
    for (unsigned i = 0; i < devices->len; i++) {
        const UsbDevice *device = devices->pdata[i];
        bool of_kind = is_of_kind(device, kind, filter);
        if (of_kind && usb_device_is_wanted(device, filter)) {
            append_device(matches, device);
            chosen = i;
            count++;
        } else if (of_kind || kind->recognizes(device)) {
            append_device(others, device);
        }
    }
    if (count == 1)
        return g_ptr_array_steal_index(devices, chosen);
    if (count == 0)
        report_none(kind, filter, others, error);
    else
        error_set(
            error, ERROR_LINK,
            "%u %s probes found; choose one with 'adapter serial' or 'adapter usb location':%s",
            count, kind->name, matches->str);
    return NULL;
}

const UsbInterface *usb_device_bulk_interface(const UsbDevice *device)
{
    for (unsigned i = 0; i < device->interfaces->len; i++) {
        const UsbInterface *interface = usb_device_interface(device, i);
        if (interface->bulk_out && interface->bulk_in)
            return interface;
    }
    return NULL;
}

void usb_error_denied(const UsbDevice *device, GError **error)
{
    error_set(error, ERROR_LINK,
              "no permission to open the probe %04x:%04x at USB location %s; copy " PKGDATADIR
              "/60-ocdprof.rules to /etc/udev/rules.d/ and plug the probe in again",
              device->id.vendor, device->id.product, device->location);
}

void usb_error_busy(const UsbDevice *device, GError **error)
{
    error_set(error, ERROR_LINK,
              "the probe %04x:%04x at USB location %s is busy; close the debugger or IDE that is "
              "using it",
              device->id.vendor, device->id.product, device->location);
}

void usb_error_unplugged(GError **error)
{
    error_set(error, ERROR_LINK, "the probe was unplugged; plug it in again");
}

void usb_error_silent(GError **error)
{
    error_set(error, ERROR_LINK, "the probe does not reply; unplug it and plug it in again");
}
