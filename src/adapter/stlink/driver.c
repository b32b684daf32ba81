/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/stlink/driver.h"

#include "adapter/stlink/probe.h"
#include "base/bytes.h"

#include <string.h>

enum {
    VENDOR_ST = 0x0483,
    PRODUCT_V1 = 0x3744,

    MODE_DFU = 0,
    MODE_DEBUG = 2,
    MODE_SWIM = 3,
    DFU_EXIT = 0x07,
    SWIM_EXIT = 0x01,
    ENTER_SWD = 0xA3,
    ENTER_JTAG = 0xA4,

    /* The reply to STLINK_GET_VERSION starts with these fields, most significant byte first. */
    HARDWARE_SHIFT = 12,
    FIRMWARE_SHIFT = 6,
    FIRMWARE_MASK = 0x3F,

    REFERENCE_MILLIVOLTS = 1200,
    VOLTAGE_DIVIDER = 2,
};

static const uint16_t products[] = {
    PRODUCT_V1,                                 /* only to say that it is too old */
    0x3748,                                     /* V2 */
    0x374A,     0x374B, 0x3752,                 /* V2-1 */
    0x374E,     0x374F, 0x3753, 0x3754, 0x3757, /* V3 */
};

static bool recognizes(const UsbDevice *device)
{
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++)
        if (device->id.vendor == VENDOR_ST && device->id.product == products[i])
            return true;
    return false;
}

static const UsbKind kind = {.name = "ST-Link", .recognizes = recognizes};

static bool read_version(StLink *link, GError **error)
{
    if (!stlink_ask(link, (StLinkCommand){{STLINK_GET_VERSION}}, 6, error))
        return false;
    unsigned version = load_uint(link->reply->data, 2, ENDIAN_BIG);
    link->hardware = version >> HARDWARE_SHIFT;
    link->firmware = version >> FIRMWARE_SHIFT & FIRMWARE_MASK;
    if (link->hardware >= 3) {
        if (!stlink_ask(link, (StLinkCommand){{STLINK_GET_LONG_VERSION}}, 12, error))
            return false;
        link->hardware = link->reply->data[0];
        link->firmware = link->reply->data[2];
    }
    return (link->hardware >= 2 && link->firmware > 0) ||
           fail(error, ERROR_LINK, "ST-Link firmware V%uJ%u cannot debug an Arm core",
                link->hardware, link->firmware);
}

/* A V2 starts in its bootloader, and another program may have left any mode on. */
static bool leave_mode(StLink *link, GError **error)
{
    static const StLinkCommand exits[] = {
        [MODE_DFU] = {{STLINK_DFU, DFU_EXIT}},
        [MODE_DEBUG] = {{STLINK_DEBUG, DEBUG_EXIT}},
        [MODE_SWIM] = {{STLINK_SWIM, SWIM_EXIT}},
    };
    link->in_debug_mode = false;
    link->select = 0;
    memset(link->aps, 0, sizeof link->aps);
    stlink_stop_swo(&link->adapter, NULL);
    if (!stlink_ask(link, (StLinkCommand){{STLINK_GET_MODE}}, 2, error))
        return false;
    unsigned mode = link->reply->data[0];
    return mode >= G_N_ELEMENTS(exits) || !exits[mode].bytes[0] ||
           stlink_send(link, exits[mode], NULL, 0, error);
}

static bool open_pipe(StLink *link, GError **error)
{
    /* Config files give a product name that no ST-Link has. */
    UsbFilter filter = link->adapter.usb;
    filter.product = NULL;
    g_autoptr(UsbDevice) device = usb_device_choose(&kind, &filter, error);
    if (!device)
        return false;
    const UsbInterface *interface = usb_device_bulk_interface(device);
    if (!interface || device->id.product == PRODUCT_V1)
        return fail(error, ERROR_UNSUPPORTED, "the device %04x:%04x is no ST-Link V2 or later",
                    device->id.vendor, device->id.product);
    link->usb_frame = device->frame;
    link->swo_endpoint = interface->second_bulk_in;
    link->pipe = usb_pipe_open(device, interface, error);
    return link->pipe != NULL;
}

/* An earlier program may have left it deaf in the middle of a command. A USB reset ends that. */
static bool make_contact(StLink *link, GError **error)
{
    if (!open_pipe(link, error))
        return false;
    usb_pipe_drain(link->pipe);
    if (read_version(link, NULL))
        return true;
    usb_pipe_reset_device(link->pipe);
    g_clear_pointer(&link->pipe, usb_pipe_close);
    return open_pipe(link, error) && read_version(link, error);
}

static bool open_probe(Adapter *adapter, GError **error)
{
    StLink *link = (StLink *)adapter;
    link->reply = g_byte_array_new();
    link->worker = worker_new(link);
    if (!make_contact(link, error) || !leave_mode(link, error))
        return false;

    g_message("ST-Link V%uJ%u", link->hardware, link->firmware);
    g_autoptr(GError) lack = NULL;
    adapter->traits = (LinkTraits){
        .unbatched = !stlink_require(link, FEATURE_BATCHES, "fast sampling", &lack),
        .streams_reads = true,
        .slow_accesses = true,
    };
    if (lack)
        g_warning("%s. Until then each sample takes a USB round trip", lack->message);
    return true;
}

static void close_probe(Adapter *adapter)
{
    StLink *link = (StLink *)adapter;
    if (link->in_debug_mode)
        leave_mode(link, NULL);
    g_clear_pointer(&link->worker, worker_free);
    g_clear_pointer(&link->pipe, usb_pipe_close);
    g_clear_pointer(&link->reply, g_byte_array_unref);
}

static bool set_reset(Adapter *adapter, bool srst, bool trst, GError **error)
{
    StLink *link = (StLink *)adapter;
    if (trst)
        return fail(error, ERROR_UNSUPPORTED, "an ST-Link cannot assert TRST");
    /* Outside debug mode some firmware drives the pin and yet reports a failure. */
    return (link->in_debug_mode ? stlink_call : stlink_ask)(
        link, DEBUG_COMMAND(DEBUG_DRIVE_RESET, !srst), 2, error);
}

static bool connect_port(Adapter *adapter, uint32_t *dp_id, GError **error)
{
    StLink *link = (StLink *)adapter;
    uint8_t wire = adapter->transport == TRANSPORT_SWD ? ENTER_SWD : ENTER_JTAG;
    if (!leave_mode(link, error) || !stlink_call(link, DEBUG_COMMAND(DEBUG_ENTER, wire), 2, error))
        return false;
    link->in_debug_mode = true;
    if ((adapter->srst && !set_reset(adapter, true, false, error)) ||
        !stlink_call(link, DEBUG_COMMAND(DEBUG_READ_IDS), 12, error))
        return false;
    *dp_id = load_le(link->reply->data + 4, 4);
    return true;
}

static char *explain_silence(Adapter *adapter)
{
    StLink *link = (StLink *)adapter;
    if (!stlink_has(link, FEATURE_VOLTAGE) ||
        !stlink_ask(link, (StLinkCommand){{STLINK_GET_VOLTAGE}}, 8, NULL))
        return NULL;
    uint64_t reference = load_le(link->reply->data, 4), target = load_le(link->reply->data + 4, 4);
    if (reference == 0)
        return NULL;
    return adapter_explain_voltage(VOLTAGE_DIVIDER * REFERENCE_MILLIVOLTS * target / reference);
}

static bool check_backend(G_GNUC_UNUSED Adapter *adapter, const char *const *words, GError **error)
{
    return g_str_equal(words[0], "usb") ||
           fail(error, ERROR_UNSUPPORTED, "an ST-Link is reached only over usb, not '%s'",
                words[0]);
}

static bool check_layout(G_GNUC_UNUSED Adapter *adapter, const char *const *words, GError **error)
{
    return g_str_equal(words[0], "stlink") ||
           fail(error, ERROR_UNSUPPORTED, "the only hla layout is stlink, not '%s'", words[0]);
}

static const AdapterSetting stlink_settings[] = {
    {"backend", "usb", "How the probe is reached.", 1, 2, check_backend},
    ADAPTER_SETTING_USB_IDS("vid_pid"),
    {0},
};

static const AdapterSetting hla_settings[] = {
    {"device_desc", "NAME", "Has no effect on an ST-Link.", 1, 1, adapter_set_usb_product},
    {"layout", "stlink", "The kind of probe.", 1, 1, check_layout},
    {"stlink_backend", "usb", "How the probe is reached.", 1, 2, check_backend},
    ADAPTER_SETTING_USB_IDS("vid_pid"),
    {0},
};

static const MemoryLevel memory = {connect_port, stlink_submit_memory, stlink_collect,
                                   stlink_time_access};

#define STLINK_OPERATIONS                                                                          \
    .size = sizeof(StLink), .open = open_probe, .close = close_probe,                              \
    .set_speed = stlink_set_speed, .set_reset = set_reset, .explain_silence = explain_silence,     \
    .transfers = &stlink_transfers, .memory = &memory, .swo = &stlink_swo

const AdapterDriver stlink_driver = {
    .name = "st-link",
    .transports = (const char *const[]){"dapdirect_swd", "dapdirect_jtag", "swd", "jtag", "hla_swd",
                                        "hla_jtag", NULL},
    .settings = stlink_settings,
    .usb_kind = &kind,
    STLINK_OPERATIONS,
};

const AdapterDriver hla_driver = {
    .name = "hla",
    .transports = (const char *const[]){"hla_swd", "hla_jtag", "swd", "jtag", "dapdirect_swd",
                                        "dapdirect_jtag", NULL},
    .settings = hla_settings,
    STLINK_OPERATIONS,
};
