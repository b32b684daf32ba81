/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/jlink/driver.h"

#include "adapter/jlink/probe.h"
#include "base/bytes.h"
#include "base/number.h"

enum {
    VENDOR_SEGGER = 0x1366,
    PRODUCT_AT_ADDRESS_0 = 0x0101, /* old probes show their USB address in the product ID */
    LAST_USB_ADDRESS = 3,

    FIRST_HARDWARE_WITH_JTAG_3 = 5,
    USUAL_MAX_KHZ = 12000,
    /* A call needs two vectors and a header in the probe's free memory. */
    CALL_OVERHEAD = 16,
    MIN_VECTOR_SIZE = 64,
    ADAPTIVE_CLOCKING = 0xFFFF, /* in place of a speed */

    EXTENDED_CAPABILITIES_SIZE = 32,
    SPEEDS_SIZE = 6, /* a base frequency, and the least divider */
    STATE_SIZE = 8,  /* millivolts, and the level of each pin */

    INTERFACE_JTAG = 0,
    INTERFACE_SWD = 1,
    LIST_INTERFACES = 0xFF,
};

/* Bit numbers in the capabilities. */
typedef enum {
    CAN_GET_HARDWARE_VERSION = 1,
    CAN_GET_SPEEDS = 9,
    CAN_GET_FREE_MEMORY = 11,
    CAN_SET_TARGET_POWER = 13,
    CAN_SELECT_INTERFACE = 17,
    CAN_REGISTER = 27,
    CAN_GET_EXTENDED_CAPABILITIES = 31,
} Capability;

/* A connection is 10 bytes that name the client, and a handle. The reply to a registration has the
 * new handle, the number of connections, their size, the size of a trailer, and then the list. */
enum {
    REGISTER = 0x64,
    UNREGISTER = 0x65,
    CONNECTION_HANDLE_AT = 10,
    REGISTRATION_SIZE = 14,
    LIST_AT = 8,
    LISTED_CONNECTION_SIZE = 16,
    SHORTEST_LIST_REPLY = 76,
};

static bool recognizes(const UsbDevice *device)
{
    return device->id.vendor == VENDOR_SEGGER && usb_device_bulk_interface(device);
}

static const UsbKind kind = {.name = "J-Link", .recognizes = recognizes};

static bool has(const JLink *link, Capability capability)
{
    return link->capabilities >> capability & 1;
}

/* A command of one byte, whose reply is a number of `size` bytes. */
static bool query(JLink *link, uint8_t opcode, unsigned size, uint64_t *value, GError **error)
{
    uint8_t reply[sizeof *value];
    if (!jlink_call(link, &opcode, 1, reply, size, error))
        return false;
    *value = load_le(reply, size);
    return true;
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

    link->pipe = usb_pipe_open(link->device, usb_device_bulk_interface(link->device), error);
    if (link->pipe)
        usb_pipe_drain(link->pipe);
    return link->pipe != NULL;
}

static bool log_version(JLink *link, GError **error)
{
    uint8_t length[2];
    if (!jlink_begin(link, (uint8_t[]){JLINK_GET_VERSION}, 1, length, sizeof length, error))
        return false;
    size_t size = load_le(length, sizeof length);
    g_autofree char *text = g_malloc0(size + 1);
    if (!jlink_finish(link, (uint8_t *)text, size, error))
        return false;
    g_autofree char *printable = usb_printable(text);
    if (size > 0)
        g_message("%s", printable);
    return true;
}

/* Some probes want to be asked in this order. */
static bool identify(JLink *link, GError **error)
{
    uint64_t capabilities, hardware = 0;
    if (!log_version(link, error) || !query(link, JLINK_GET_CAPABILITIES, 4, &capabilities, error))
        return false;
    link->capabilities = capabilities;
    uint8_t extended[EXTENDED_CAPABILITIES_SIZE];
    if (has(link, CAN_GET_EXTENDED_CAPABILITIES)) {
        if (!jlink_call(link, (uint8_t[]){JLINK_GET_EXTENDED_CAPABILITIES}, 1, extended,
                        sizeof extended, error))
            return false;
        link->capabilities = load_le(extended, 4);
    }

    if (has(link, CAN_GET_HARDWARE_VERSION) &&
        !query(link, JLINK_GET_HARDWARE_VERSION, 4, &hardware, error))
        return false;
    unsigned major = hardware / 10000 % 100; /* type, major, minor, revision: two digits each */
    link->has_jtag_3 =
        link->jtag_style ? link->jtag_style == 3 : major >= FIRST_HARDWARE_WITH_JTAG_3;
    return true;
}

static bool measure_memory(JLink *link, GError **error)
{
    uint64_t free_bytes = UINT32_MAX;
    if (has(link, CAN_GET_FREE_MEMORY) &&
        !query(link, JLINK_GET_FREE_MEMORY, 4, &free_bytes, error))
        return false;
    if (free_bytes < CALL_OVERHEAD + 2 * MIN_VECTOR_SIZE)
        return fail(error, ERROR_LINK,
                    "the probe is out of memory; unplug it and plug it in again");
    link->max_cycles = 8 * MIN((free_bytes - CALL_OVERHEAD) / 2, JLINK_VECTOR_SIZE);
    return true;
}

/* Sets `connection` to the handle that the probe gives, if it also lists that, and else to 0. */
static bool set_registration(JLink *link, uint8_t action, GError **error)
{
    uint8_t request[REGISTRATION_SIZE] = {JLINK_REGISTER, action}, start[SHORTEST_LIST_REPLY];
    store_le(request + 2 + CONNECTION_HANDLE_AT, 2, link->connection);
    link->connection = 0;
    if (!jlink_begin(link, request, sizeof request, start, sizeof start, error))
        return false;
    if (load_le(start + 4, 2) != LISTED_CONNECTION_SIZE)
        return fail(error, ERROR_LINK, "the probe's reply is garbled");
    size_t list_end = LIST_AT + load_le(start + 2, 2) * LISTED_CONNECTION_SIZE;
    size_t size = MAX(list_end + load_le(start + 6, 2), sizeof start);
    g_autofree uint8_t *reply = memcpy(g_malloc(size), start, sizeof start);
    if (!jlink_finish(link, reply + sizeof start, size - sizeof start, error))
        return false;
    for (size_t at = LIST_AT; at < list_end; at += LISTED_CONNECTION_SIZE)
        if (load_le(reply + at + CONNECTION_HANDLE_AT, 2) == load_le(reply, 2))
            link->connection = load_le(reply, 2);
    return true;
}

static bool register_connection(JLink *link, GError **error)
{
    if (!has(link, CAN_REGISTER))
        return true;
    if (!set_registration(link, REGISTER, error))
        return false;
    if (!link->connection)
        usb_error_busy(link->device, error);
    return link->connection != 0;
}

static bool select_wire(JLink *link, GError **error)
{
    bool is_swd = link->adapter.transport == TRANSPORT_SWD;
    bool can_select = has(link, CAN_SELECT_INTERFACE);
    uint8_t wire = is_swd ? INTERFACE_SWD : INTERFACE_JTAG, reply[4] = {1 << INTERFACE_JTAG};
    if (can_select && !jlink_call(link, (uint8_t[]){JLINK_SELECT_INTERFACE, LIST_INTERFACES}, 2,
                                  reply, sizeof reply, error))
        return false;
    if (!(reply[0] & 1 << wire))
        return fail(error, ERROR_UNSUPPORTED, "this probe has no %s", is_swd ? "SWD" : "JTAG");
    return !can_select || jlink_call(link, (uint8_t[]){JLINK_SELECT_INTERFACE, wire}, 2, reply,
                                     sizeof reply, error);
}

/* Hardware versions 5 and 6 need their first JTAG shift to be whole bytes. */
static bool prime_jtag(JLink *link, GError **error)
{
    uint8_t tms = 0xFF, tdi = 0, tdo;
    return link->adapter.transport != TRANSPORT_JTAG ||
           jlink_shift(link, &tms, &tdi, &tdo, 8, error);
}

static bool open_probe(Adapter *adapter, GError **error)
{
    JLink *link = (JLink *)adapter;
    link->is_lost = false;
    link->input = g_byte_array_new();
    link->worker = worker_new(link);
    return open_device(link, error) && identify(link, error) && measure_memory(link, error) &&
           register_connection(link, error) && select_wire(link, error) && prime_jtag(link, error);
}

static void close_probe(Adapter *adapter)
{
    JLink *link = (JLink *)adapter;
    if (link->connection)
        set_registration(link, UNREGISTER, NULL);
    link->connection = 0;
    g_clear_pointer(&link->worker, worker_free);
    g_clear_pointer(&link->pipe, usb_pipe_close);
    g_clear_pointer(&link->input, g_byte_array_unref);
    g_clear_pointer(&link->device, usb_device_free);
}

static bool set_speed(Adapter *adapter, unsigned khz, GError **error)
{
    JLink *link = (JLink *)adapter;
    uint64_t max_khz = USUAL_MAX_KHZ, speeds;
    if (has(link, CAN_GET_SPEEDS)) {
        if (!query(link, JLINK_GET_SPEEDS, SPEEDS_SIZE, &speeds, error))
            return false;
        max_khz = (uint32_t)speeds / MAX(speeds >> 32, 1) / 1000;
    }
    khz = MIN(khz, CLAMP(max_khz, 1, ADAPTIVE_CLOCKING - 1));
    adapter->clock_hz = khz * 1000;
    uint8_t request[3] = {JLINK_SET_SPEED};
    store_le(request + 1, 2, khz);
    return jlink_call(link, request, sizeof request, NULL, 0, error);
}

static bool set_reset(Adapter *adapter, bool srst, bool trst, GError **error)
{
    JLink *link = (JLink *)adapter;
    return jlink_call(link, (uint8_t[]){srst ? JLINK_SRST_LOW : JLINK_SRST_HIGH}, 1, NULL, 0,
                      error) &&
           jlink_call(link, (uint8_t[]){trst ? JLINK_TRST_LOW : JLINK_TRST_HIGH}, 1, NULL, 0,
                      error);
}

static char *explain_silence(Adapter *adapter)
{
    uint64_t state;
    if (!query((JLink *)adapter, JLINK_GET_STATE, STATE_SIZE, &state, NULL))
        return NULL;
    return adapter_explain_voltage((uint16_t)state);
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
    link->has_jtag_3 = style == 3;
    return true;
}

static bool set_target_power(Adapter *adapter, const char *const *words, GError **error)
{
    LINK_LOCKED(adapter->lock);
    JLink *link = (JLink *)adapter;
    bool on;
    if (!parse_switch(words[0], "the power", &on, error) || !adapter_open(adapter, error))
        return false;
    if (!has(link, CAN_SET_TARGET_POWER))
        return fail(error, ERROR_UNSUPPORTED, "this probe cannot power the board");
    return jlink_call(link, (uint8_t[]){JLINK_SET_TARGET_POWER, on}, 2, NULL, 0, error);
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
