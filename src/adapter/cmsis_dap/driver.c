/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/cmsis_dap/driver.h"

#include "adapter/cmsis_dap/probe.h"
#include "adapter/transfer.h"
#include "base/bytes.h"
#include "base/number.h"

#define DEFAULT_TCP_PORT 4441

/* Packets go out only while the host waits for replies, so it must not be away for long. */
#define LARGEST_BURST 4096

enum {
    INFO_PROTOCOL_VERSION = 0x04,
    INFO_CAPABILITIES = 0xF0,
    INFO_PACKET_COUNT = 0xFE,
    INFO_PACKET_SIZE = 0xFF,

    CAN_SWO_UART = 1 << 2,
    CAN_BUNDLE = 1 << 4,

    /* For DAP_Connect, and the same bits in the capabilities. */
    PORT_SWD = 1,
    PORT_JTAG = 2,

    PIN_NTRST = 1 << 5,
    PIN_NRESET = 1 << 7,
};

struct Backend {
    const char *name;
    PacketLink *(*open)(Probe *probe, GError **error);
};

static const Backend backends[] = {
    {"auto", probe_open_usb},
    {"usb_bulk", probe_open_bulk},
    {"hid", probe_open_hid},
    {"tcp", probe_open_tcp},
};

bool probe_read_info(Channel *channel, uint8_t item, unsigned size, unsigned *value, GError **error)
{
    const GByteArray *reply = channel_call(channel, (uint8_t[]){DAP_INFO, item}, 2, error);
    if (!reply)
        return false;
    if (reply->data[1] < size || reply->len < 2 + size)
        return fail(error, ERROR_LINK, "the probe's reply to DAP_Info 0x%02x is short", item);
    *value = load_le(reply->data + 2, size);
    return true;
}

/*
 * Arm's reference code overshoots before version 2.1.2, and most firmware is built on it. Older
 * probes give their own version here, in any form.
 */
static bool learn_version(Channel *channel, GError **error)
{
    const GByteArray *reply =
        channel_call(channel, (uint8_t[]){DAP_INFO, INFO_PROTOCOL_VERSION}, 2, error);
    if (!reply)
        return false;
    g_autofree char *version =
        g_strndup((const char *)reply->data + 2, MIN(reply->data[1], reply->len - 2));
    channel->overshoots =
        !g_regex_match_simple("^2\\.\\d\\.\\d$", version, 0, 0) || strcmp(version, "2.1.2") < 0;
    return true;
}

static bool learn_limits(Channel *channel, unsigned *capabilities, GError **error)
{
    unsigned size, count;
    if (!probe_read_info(channel, INFO_CAPABILITIES, 1, capabilities, error) ||
        !probe_read_info(channel, INFO_PACKET_SIZE, 2, &size, error) ||
        !probe_read_info(channel, INFO_PACKET_COUNT, 1, &count, error))
        return false;
    if (size < channel->packet_size || count == 0)
        return fail(error, ERROR_LINK, "the probe claims to hold %u packets of %u bytes", count,
                    size);
    channel->packet_size = channel->link->max_packet = MIN(size, channel->link->max_packet);
    channel->packet_count = count;
    channel->can_bundle = *capabilities & CAN_BUNDLE;
    return true;
}

static uint8_t port_of(const Probe *probe)
{
    return probe->adapter.transport == TRANSPORT_SWD ? PORT_SWD : PORT_JTAG;
}

static const char *port_name(unsigned port)
{
    return port == PORT_SWD ? "SWD" : "JTAG";
}

static bool decode_connect(const Command *command, G_GNUC_UNUSED void *owner, const uint8_t *reply,
                           G_GNUC_UNUSED size_t size, GError **error)
{
    return reply[1] == command->first ||
           fail(error, ERROR_LINK, "the probe could not set its pins up for %s",
                port_name(command->first));
}

static void add_connect(Probe *probe)
{
    Channel *channel = probe->channel;
    uint8_t port = port_of(probe);
    channel_add(channel, (uint8_t[]){DAP_CONNECT, port}, 2, 2, decode_connect)->first = port;
    probe_configure_transfers(probe, LEAST_MATCH_RETRIES);
    if (port == PORT_SWD) /* one cycle of turnaround, and no data phase after WAIT or FAULT */
        channel_add_simple(channel, (uint8_t[]){DAP_SWD_CONFIGURE, 0}, 2);
    probe->unanswered = false;
    probe->wire_hz = 0;
}

/*
 * The probe may have dropped its port, and EDBG needs a disconnect before it wakes a chip again. On
 * JTAG that could move the TAPs, since it floats the pins. Either command releases the resets.
 */
void probe_reconnect(Probe *probe)
{
    if (!probe->unanswered || probe->adapter.srst || probe->adapter.trst)
        return;
    if (port_of(probe) == PORT_SWD)
        channel_add_simple(probe->channel, (uint8_t[]){DAP_DISCONNECT}, 1);
    add_connect(probe);
}

static bool connect_port(Probe *probe, unsigned capabilities, GError **error)
{
    if (!(capabilities & port_of(probe)))
        return fail(error, ERROR_UNSUPPORTED, "this probe's firmware has no %s",
                    port_name(port_of(probe)));
    channel_begin(probe->channel, NULL);
    add_connect(probe);
    channel_submit(probe->channel);
    return probe_collect(probe, error);
}

static bool open_probe(Adapter *adapter, GError **error)
{
    Probe *probe = (Probe *)adapter;
    PacketLink *link = probe->backend->open(probe, error);
    if (!link)
        return false;
    Channel *channel = probe->channel = channel_new(link);
    adapter->traits.frame = link->frame;
    adapter->traits.checks_guards = true;
    adapter->traits.max_batch_reads = LARGEST_BURST;
    probe->transfer_clocks = SWD_TRANSFER_CLOCKS;
    probe->wire_hz = 0;
    probe->delay_scale = 1;
    probe->cannot_spin = false;
    probe->addressing = (Addressing){0};

    unsigned capabilities;
    if (!learn_limits(channel, &capabilities, error) || !learn_version(channel, error))
        return false;
    probe_apply_quirks(probe);
    probe->has_swo = capabilities & CAN_SWO_UART;
    if (!connect_port(probe, capabilities, error))
        return false;
    /* A network's round trips vary too much to time a delay by. */
    if (probe->device && probe->delay_scale == 1 && !probe_calibrate_delay(probe, error))
        return false;
    g_message("CMSIS-DAP: %u packets of %zu bytes in flight", channel->packet_count,
              channel->packet_size);
    return true;
}

static void close_probe(Adapter *adapter)
{
    Probe *probe = (Probe *)adapter;
    if (probe->channel)
        channel_call(probe->channel, (uint8_t[]){DAP_DISCONNECT}, 1, NULL);
    g_clear_pointer(&probe->channel, channel_free);
    g_clear_pointer(&probe->device, usb_device_free);
}

void probe_use_clock(Probe *probe, unsigned hz)
{
    if (hz == probe->wire_hz)
        return;
    uint8_t request[5] = {DAP_SWJ_CLOCK};
    store_le(request + 1, 4, hz);
    channel_add_simple(probe->channel, request, sizeof request);
    probe->wire_hz = hz;
}

bool probe_collect(Probe *probe, GError **error)
{
    if (channel_collect(probe->channel, error))
        return true;
    probe->wire_hz = 0;
    return false;
}

static bool set_speed(Adapter *adapter, unsigned khz, GError **error)
{
    Probe *probe = (Probe *)adapter;
    Channel *channel = probe->channel;
    channel_begin(channel, NULL);
    probe_use_clock(probe, khz * 1000);
    channel_submit(channel);
    if (!probe_collect(probe, error))
        return fail_within(error, "setting a clock of %u kHz: ", khz);
    adapter->clock_hz = khz * 1000;

    int64_t slowest_packet = (WAIT_RETRIES + channel->packet_size) * SWD_TRANSFER_CLOCKS;
    channel->timeout = 3 * SECOND + slowest_packet * SECOND / adapter->clock_hz;
    return true;
}

static bool set_reset(Adapter *adapter, bool srst, bool trst, GError **error)
{
    uint8_t levels = (srst ? 0 : PIN_NRESET) | (trst ? 0 : PIN_NTRST);
    uint8_t request[7] = {DAP_SWJ_PINS, levels, PIN_NRESET | PIN_NTRST};
    return channel_call(((Probe *)adapter)->channel, request, sizeof request, error) != NULL;
}

static void init(Adapter *adapter)
{
    Probe *probe = (Probe *)adapter;
    probe->backend = &backends[0];
    probe->port = DEFAULT_TCP_PORT;
    probe->usb_interface = -1;
}

static void finalize(Adapter *adapter)
{
    g_free(((Probe *)adapter)->host);
}

static bool set_backend(Adapter *adapter, const char *const *words, GError **error)
{
    const char *names[G_N_ELEMENTS(backends) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++)
        names[i] = backends[i].name;
    unsigned index;
    if (!parse_choice(words[0], "the backend", names, &index, error))
        return false;
    ((Probe *)adapter)->backend = &backends[index];
    return true;
}

static bool set_interface(Adapter *adapter, const char *const *words, GError **error)
{
    uint64_t number;
    if (!parse_unsigned(words[0], "the interface", 0, UINT8_MAX, &number, error))
        return false;
    ((Probe *)adapter)->usb_interface = number;
    return true;
}

static bool set_quirk(Adapter *adapter, const char *const *words, GError **error)
{
    return parse_switch(words[0], "the quirk mode", &((Probe *)adapter)->one_at_a_time, error);
}

static bool set_host(Adapter *adapter, const char *const *words, G_GNUC_UNUSED GError **error)
{
    return adapter_set_text(&((Probe *)adapter)->host, words[0]);
}

static bool set_port(Adapter *adapter, const char *const *words, GError **error)
{
    return parse_port(words[0], &((Probe *)adapter)->port, error);
}

static const AdapterSetting settings[] = {
    {"backend", "auto|usb_bulk|hid|tcp", "How the probe is reached.", 1, 1, set_backend},
    {"quirk", "on|off", "Keeps only one packet in flight, for faulty firmware.", 1, 1, set_quirk},
    {"tcp host", "HOST", "The name or address of a probe on the network.", 1, 1, set_host},
    {"tcp port", "PORT", "Its TCP port; 4441 by default.", 1, 1, set_port},
    {"usb interface", "NUMBER", "The USB interface that has the bulk endpoints.", 1, 1,
     set_interface},
    ADAPTER_SETTING_USB_IDS("vid_pid"),
    {0},
};

const AdapterDriver cmsis_dap_driver = {
    .name = "cmsis-dap",
    .transports = (const char *const[]){"swd", "jtag", NULL},
    .settings = settings,
    .usb_kind = &cmsis_dap_kind,
    .size = sizeof(Probe),
    .init = init,
    .finalize = finalize,
    .open = open_probe,
    .close = close_probe,
    .set_speed = set_speed,
    .set_reset = set_reset,
    .clocks = &cmsis_dap_clocks,
    .transfers = &cmsis_dap_transfers,
    .swo = &cmsis_dap_swo,
};
