/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/jlink/driver.h"

#include "adapter/jlink/probe.h"
#include "base/number.h"
#include "link/usb_pipe.h"
#include "link/usb_scan.h"

#include <stdlib.h>

enum {
    VENDOR_SEGGER = 0x1366,
    PRODUCT_AT_ADDRESS_0 = 0x0101, /* old probes show their USB address in the product ID */
    LAST_USB_ADDRESS = 3,

    FIRST_HARDWARE_WITH_JTAG_3 = 5,
    USUAL_MAX_KHZ = 12000,
    /* A call needs two vectors and a header in the probe's free memory. */
    CALL_OVERHEAD = 16,
    MIN_VECTOR_SIZE = 64,
};

static bool recognizes(const UsbDevice *device)
{
    return device->id.vendor == VENDOR_SEGGER && usb_device_bulk_interface(device);
}

static const UsbKind kind = {.name = "J-Link", .recognizes = recognizes};

/* libjaylink does not say why a transfer failed. */
static bool is_attached(const JLink *link)
{
    UsbFilter filter = {.location = link->device->location};
    g_autoptr(UsbDevice) device = usb_device_choose(&kind, &filter, NULL);
    return device && device->address == link->device->address;
}

bool jlink_check(JLink *link, int result, GError **error)
{
    if (result == JAYLINK_OK)
        return true;
    link->is_lost = true;
    if (!is_attached(link))
        usb_error_unplugged(error);
    else if (result == JAYLINK_ERR_TIMEOUT)
        usb_error_silent(error);
    else
        error_set(error, ERROR_LINK, "the probe failed (%s); unplug it and plug it in again",
                  jaylink_strerror(result));
    return false;
}

static bool has(const JLink *link, enum jaylink_device_capability capability)
{
    return jaylink_has_cap(link->capabilities, capability);
}

static bool is_at(const struct jaylink_device *candidate, const char *location)
{
    uint8_t bus, *ports;
    size_t count;
    if (jaylink_device_get_usb_bus_ports(candidate, &bus, &ports, &count) != JAYLINK_OK)
        return false;
    g_autofree char *found = usb_location(bus, ports, count);
    free(ports);
    return g_str_equal(found, location);
}

static int open_handle(JLink *link)
{
    int result = jaylink_init(&link->library);
    if (result != JAYLINK_OK)
        return result;
    jaylink_log_set_level(link->library, JAYLINK_LOG_LEVEL_NONE);

    struct jaylink_device **candidates;
    result = jaylink_discovery_scan(link->library, JAYLINK_HIF_USB);
    if (result == JAYLINK_OK)
        result = jaylink_get_devices(link->library, &candidates, NULL);
    if (result != JAYLINK_OK)
        return result;
    result = JAYLINK_ERR_NOT_SUPPORTED;
    for (struct jaylink_device **candidate = candidates; *candidate; candidate++)
        if (is_at(*candidate, link->device->location))
            result = jaylink_open(*candidate, &link->handle);
    jaylink_free_devices(candidates, true);
    return result;
}

static bool open_device(JLink *link, GError **error)
{
    UsbFilter filter = link->adapter.usb;
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(UsbId));
    if (link->usb_address >= 0 && !filter.serial) {
        UsbId id = {VENDOR_SEGGER, PRODUCT_AT_ADDRESS_0 + link->usb_address};
        /* Newer probes have other IDs, and all count as address 0. */
        filter.ids = link->usb_address > 0 ? g_array_append_val(ids, id) : NULL;
    }
    link->device = usb_device_choose(&kind, &filter, error);
    if (!link->device)
        return false;
    if (!recognizes(link->device))
        return fail(error, ERROR_UNSUPPORTED, "the device %04x:%04x is no J-Link",
                    link->device->id.vendor, link->device->id.product);

    /* libjaylink neither says why a probe cannot be opened, nor drops stale replies. */
    UsbPipe *pipe = usb_pipe_open(link->device, usb_device_bulk_interface(link->device), error);
    if (!pipe)
        return false;
    usb_pipe_drain(pipe);
    usb_pipe_close(pipe);
    return jlink_check(link, open_handle(link), error);
}

/* Some probes want to be asked in this order. */
static bool identify(JLink *link, GError **error)
{
    char *firmware;
    size_t size;
    if (!jlink_check(link, jaylink_get_firmware_version(link->handle, &firmware, &size), error))
        return false;
    if (size > 0) {
        g_autofree char *printable = usb_printable(firmware);
        g_message("%s", printable);
        free(firmware);
    }

    memset(link->capabilities, 0, sizeof link->capabilities);
    if (!jlink_check(link, jaylink_get_caps(link->handle, link->capabilities), error))
        return false;
    if (has(link, JAYLINK_DEV_CAP_GET_EXT_CAPS) &&
        !jlink_check(link, jaylink_get_extended_caps(link->handle, link->capabilities), error))
        return false;

    struct jaylink_hardware_version hardware = {0};
    if (has(link, JAYLINK_DEV_CAP_GET_HW_VERSION) &&
        !jlink_check(link, jaylink_get_hardware_version(link->handle, &hardware), error))
        return false;
    bool has_jtag_3 =
        link->jtag_style ? link->jtag_style == 3 : hardware.major >= FIRST_HARDWARE_WITH_JTAG_3;
    link->jtag_version = has_jtag_3 ? JAYLINK_JTAG_VERSION_3 : JAYLINK_JTAG_VERSION_2;
    return true;
}

static bool measure_memory(JLink *link, GError **error)
{
    uint32_t free_bytes = UINT32_MAX;
    if (has(link, JAYLINK_DEV_CAP_GET_FREE_MEMORY) &&
        !jlink_check(link, jaylink_get_free_memory(link->handle, &free_bytes), error))
        return false;
    if (free_bytes < CALL_OVERHEAD + 2 * MIN_VECTOR_SIZE)
        return fail(error, ERROR_LINK,
                    "the probe is out of memory; unplug it and plug it in again");
    link->max_cycles = 8 * MIN((free_bytes - CALL_OVERHEAD) / 2, JLINK_VECTOR_SIZE);
    return true;
}

static bool register_connection(JLink *link, GError **error)
{
    if (!has(link, JAYLINK_DEV_CAP_REGISTER))
        return true;
    struct jaylink_connection all[JAYLINK_MAX_CONNECTIONS];
    size_t count;
    link->connection = (struct jaylink_connection){.hid = "0.0.0.0"};
    if (!jlink_check(link, jaylink_register(link->handle, &link->connection, all, &count), error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (all[i].handle == link->connection.handle)
            return true;
    usb_error_busy(link->device, error);
    return false;
}

static bool select_wire(JLink *link, GError **error)
{
    bool is_swd = link->adapter.transport == TRANSPORT_SWD;
    enum jaylink_target_interface wire = is_swd ? JAYLINK_TIF_SWD : JAYLINK_TIF_JTAG;
    bool can_select = has(link, JAYLINK_DEV_CAP_SELECT_TIF);
    uint32_t wires = 1 << JAYLINK_TIF_JTAG;
    if (can_select &&
        !jlink_check(link, jaylink_get_available_interfaces(link->handle, &wires), error))
        return false;
    if (!(wires & 1 << wire))
        return fail(error, ERROR_UNSUPPORTED, "this probe has no %s", is_swd ? "SWD" : "JTAG");
    return !can_select ||
           jlink_check(link, jaylink_select_interface(link->handle, wire, NULL), error);
}

/* Hardware versions 5 and 6 need their first JTAG shift to be whole bytes. */
static bool prime_jtag(JLink *link, GError **error)
{
    uint8_t tms = 0xFF, tdi = 0, tdo;
    return link->adapter.transport != TRANSPORT_JTAG ||
           jlink_check(link, jaylink_jtag_io(link->handle, &tms, &tdi, &tdo, 8, link->jtag_version),
                       error);
}

static bool open_probe(Adapter *adapter, GError **error)
{
    JLink *link = (JLink *)adapter;
    link->is_lost = false;
    link->worker = worker_new(link);
    return open_device(link, error) && identify(link, error) && measure_memory(link, error) &&
           register_connection(link, error) && select_wire(link, error) && prime_jtag(link, error);
}

static void close_probe(Adapter *adapter)
{
    JLink *link = (JLink *)adapter;
    struct jaylink_connection all[JAYLINK_MAX_CONNECTIONS];
    size_t count;
    if (link->connection.handle && !link->is_lost)
        jaylink_unregister(link->handle, &link->connection, all, &count);
    link->connection.handle = 0;
    g_clear_pointer(&link->worker, worker_free);
    g_clear_pointer(&link->handle, jaylink_close);
    g_clear_pointer(&link->library, jaylink_exit);
    g_clear_pointer(&link->device, usb_device_free);
}

static bool set_speed(Adapter *adapter, unsigned khz, GError **error)
{
    JLink *link = (JLink *)adapter;
    struct jaylink_speed base = {.freq = USUAL_MAX_KHZ * 1000, .div = 1};
    if (has(link, JAYLINK_DEV_CAP_GET_SPEEDS) &&
        !jlink_check(link, jaylink_get_speeds(link->handle, &base), error))
        return false;
    unsigned max_khz = CLAMP(base.freq / base.div / 1000, 1, JAYLINK_SPEED_ADAPTIVE_CLOCKING - 1);
    khz = MIN(khz, max_khz);
    adapter->clock_hz = khz * 1000;
    return jlink_check(link, jaylink_set_speed(link->handle, khz), error);
}

/* libjaylink names these calls after the level of the pin, which is low when asserted. */
static bool set_reset(Adapter *adapter, bool srst, bool trst, GError **error)
{
    JLink *link = (JLink *)adapter;
    return jlink_check(link, (srst ? jaylink_clear_reset : jaylink_set_reset)(link->handle),
                       error) &&
           jlink_check(link, (trst ? jaylink_jtag_clear_trst : jaylink_jtag_set_trst)(link->handle),
                       error);
}

static char *explain_silence(Adapter *adapter)
{
    struct jaylink_hardware_status status;
    if (jaylink_get_hardware_status(((JLink *)adapter)->handle, &status) != JAYLINK_OK)
        return NULL;
    return adapter_explain_voltage(status.target_voltage);
}

static void init(Adapter *adapter)
{
    ((JLink *)adapter)->usb_address = -1;
}

static bool set_usb_address(Adapter *adapter, const char *const *words, GError **error)
{
    uint64_t address;
    if (!parse_unsigned(words[0], "the USB address", 0, LAST_USB_ADDRESS, &address, error))
        return false;
    ((JLink *)adapter)->usb_address = address;
    return true;
}

static bool set_jtag_style(Adapter *adapter, const char *const *words, GError **error)
{
    LINK_LOCKED(adapter->lock);
    JLink *link = (JLink *)adapter;
    uint64_t style;
    if (!parse_unsigned(words[0], "the JTAG command's version", 2, 3, &style, error))
        return false;
    link->jtag_style = style;
    link->jtag_version = style == 3 ? JAYLINK_JTAG_VERSION_3 : JAYLINK_JTAG_VERSION_2;
    return true;
}

static bool set_target_power(Adapter *adapter, const char *const *words, GError **error)
{
    LINK_LOCKED(adapter->lock);
    JLink *link = (JLink *)adapter;
    bool on;
    if (!parse_switch(words[0], "the power", &on, error) || !adapter_open(adapter, error))
        return false;
    if (!has(link, JAYLINK_DEV_CAP_SET_TARGET_POWER))
        return fail(error, ERROR_UNSUPPORTED, "this probe cannot power the board");
    return jlink_check(link, jaylink_set_target_power(link->handle, on), error);
}

static const AdapterSetting settings[] = {
    {"jtag", "2|3", "The version of the JTAG command; by default what suits the hardware.", 1, 1,
     set_jtag_style},
    {"targetpower", "on|off", "Switches the 5 V supply on pin 19.", 1, 1, set_target_power},
    {"usb", "0-3", "Uses the probe with this USB address.", 1, 1, set_usb_address},
    {0},
};

const AdapterDriver jlink_driver = {
    .name = "jlink",
    .transports = (const char *const[]){"jtag", "swd", NULL},
    .settings = settings,
    .usb_kind = &kind,
    .size = sizeof(JLink),
    .init = init,
    .open = open_probe,
    .close = close_probe,
    .set_speed = set_speed,
    .set_reset = set_reset,
    .explain_silence = explain_silence,
    .clocks = &jlink_clocks,
};
