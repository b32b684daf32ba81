/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "link/usb_scan.h"

#include <libusb.h>

enum {
    MAX_HUB_DEPTH = 7,
    MAX_DESCRIPTOR_SIZE = 255,
    STRING_HEADER_SIZE = 2,
    LANGUAGE_US_ENGLISH = 0x0409,
    PACKET_SIZE_MASK = 0x7FF,
    MAX_INTERVAL_EXPONENT = 16,
};

static char *usb_location(uint8_t bus, const uint8_t *ports, size_t count)
{
    GString *location = g_string_new(NULL);
    g_string_printf(location, "%u", bus);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(location, "%c%u", i == 0 ? '-' : '.', ports[i]);
    return g_string_free(location, false);
}

/* Returns the low byte of each character, which is all that probes use. */
static GString *ask_device(libusb_device_handle *handle, uint8_t index)
{
    uint8_t descriptor[MAX_DESCRIPTOR_SIZE];
    int size = libusb_get_string_descriptor(handle, index, LANGUAGE_US_ENGLISH, descriptor,
                                            sizeof descriptor);
    GString *text = g_string_new(NULL);
    for (int i = STRING_HEADER_SIZE; i + 1 < size && i + 1 < descriptor[0]; i += 2)
        g_string_append_c(text, descriptor[i]);
    return text;
}

/* The kernel's copy tells what a device is even if it is slow to answer, or may not be opened. */
static GString *ask_kernel(const char *node, const char *attribute)
{
    g_autofree char *path = g_build_filename("/sys/bus/usb/devices", node, attribute, NULL);
    g_autofree char *line = NULL;
    size_t size = 0;
    g_file_get_contents(path, &line, &size, NULL);
    GString *text = g_string_new(NULL);
    for (const char *at = line; size > 0 && at < line + size - 1; at = g_utf8_next_char(at))
        g_string_append_c(text, (char)g_utf8_get_char_validated(at, line + size - at));
    return text;
}

static GString *read_string(libusb_device_handle *handle, uint8_t index, const char *node,
                            const char *attribute)
{
    if (index == 0)
        return g_string_new(NULL);
    g_autoptr(GString) answer = handle ? ask_device(handle, index) : NULL;
    return answer && answer->len > 0 ? g_steal_pointer(&answer) : ask_kernel(node, attribute);
}

static Nanoseconds polling_interval(const UsbDevice *device, uint8_t interval)
{
    if (device->frame == USB_FRAME)
        return MAX(interval, 1) * USB_FRAME;
    return USB_MICROFRAME << (CLAMP(interval, 1, MAX_INTERVAL_EXPONENT) - 1);
}

static void note_endpoint(const UsbDevice *device, UsbInterface *interface,
                          const struct libusb_endpoint_descriptor *endpoint)
{
    unsigned type = endpoint->bmAttributes & LIBUSB_TRANSFER_TYPE_MASK;
    unsigned packet_size = endpoint->wMaxPacketSize & PACKET_SIZE_MASK;
    bool is_in = endpoint->bEndpointAddress & LIBUSB_ENDPOINT_IN;
    if (type == LIBUSB_TRANSFER_TYPE_INTERRUPT) {
        interface->interval = polling_interval(device, endpoint->bInterval);
    } else if (type != LIBUSB_TRANSFER_TYPE_BULK || packet_size == 0) {
        return;
    } else if (is_in && !interface->bulk_in) {
        interface->bulk_in = endpoint->bEndpointAddress;
        interface->packet_size = packet_size;
    } else if (is_in && !interface->second_bulk_in) {
        interface->second_bulk_in = endpoint->bEndpointAddress;
    } else if (!is_in && !interface->bulk_out) {
        interface->bulk_out = endpoint->bEndpointAddress;
    }
}

/* NULL for an interface of a standard class that no probe takes commands on. */
static const struct libusb_interface_descriptor *
probe_interface(const struct libusb_config_descriptor *config, unsigned index)
{
    if (config->interface[index].num_altsetting < 1)
        return NULL;
    const struct libusb_interface_descriptor *descriptor = config->interface[index].altsetting;
    uint8_t code = descriptor->bInterfaceClass;
    bool fits = code == USB_CLASS_VENDOR || code == USB_CLASS_HID || code == USB_CLASS_UNSPECIFIED;
    return fits ? descriptor : NULL;
}

static void add_interfaces(UsbDevice *device, libusb_device_handle *handle,
                           const struct libusb_config_descriptor *config)
{
    for (unsigned i = 0; i < config->bNumInterfaces; i++) {
        const struct libusb_interface_descriptor *descriptor = probe_interface(config, i);
        if (!descriptor)
            continue;
        g_autofree char *node =
            g_strdup_printf("%s:%u.%u", device->location, config->bConfigurationValue,
                            descriptor->bInterfaceNumber);
        g_autoptr(GString) name = read_string(handle, descriptor->iInterface, node, "interface");
        UsbInterface interface = {
            .number = descriptor->bInterfaceNumber,
            .class_code = descriptor->bInterfaceClass,
            .name = usb_printable(name->str),
        };
        for (unsigned j = 0; j < descriptor->bNumEndpoints; j++)
            note_endpoint(device, &interface, &descriptor->endpoint[j]);
        g_array_append_val(device->interfaces, interface);
    }
}

static UsbDevice *describe(libusb_device *found, const struct libusb_config_descriptor *config)
{
    struct libusb_device_descriptor descriptor;
    libusb_get_device_descriptor(found, &descriptor);
    UsbDevice *device = usb_device_new((UsbId){descriptor.idVendor, descriptor.idProduct});
    device->release = descriptor.bcdDevice;
    device->bus = libusb_get_bus_number(found);
    device->address = libusb_get_device_address(found);
    if (libusb_get_device_speed(found) >= LIBUSB_SPEED_HIGH)
        device->frame = USB_MICROFRAME;

    uint8_t ports[MAX_HUB_DEPTH];
    int depth = libusb_get_port_numbers(found, ports, sizeof ports);
    device->location = usb_location(device->bus, ports, MAX(depth, 0));

    libusb_device_handle *handle;
    if (libusb_open(found, &handle) != LIBUSB_SUCCESS)
        handle = NULL;
    const char *node = device->location;
    g_autoptr(GString) product = read_string(handle, descriptor.iProduct, node, "product");
    g_autoptr(GString) serial = read_string(handle, descriptor.iSerialNumber, node, "serial");
    device->product = usb_printable(product->str);
    device->serial = usb_spell_serial(serial->str, serial->len);
    add_interfaces(device, handle, config);
    libusb_close(handle);
    return device;
}

static void consider(GPtrArray *devices, libusb_device *found)
{
    struct libusb_config_descriptor *config;
    if (libusb_get_config_descriptor(found, 0, &config) != LIBUSB_SUCCESS)
        return;
    for (unsigned i = 0; i < config->bNumInterfaces; i++) {
        if (probe_interface(config, i)) {
            g_ptr_array_add(devices, describe(found, config));
            break;
        }
    }
    libusb_free_config_descriptor(config);
}

bool usb_scan(GPtrArray *devices, GError **error)
{
    libusb_context *context;
    int result = libusb_init(&context);
    if (result != LIBUSB_SUCCESS)
        return fail(error, ERROR_LINK, "no probe found: this machine's USB cannot be reached (%s)",
                    libusb_strerror(result));

    libusb_device **list = NULL;
    ssize_t count = libusb_get_device_list(context, &list);
    for (ssize_t i = 0; i < count; i++)
        consider(devices, list[i]);
    libusb_free_device_list(list, true);
    libusb_exit(context);
    return true;
}
