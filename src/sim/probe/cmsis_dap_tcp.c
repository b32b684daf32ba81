/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CMSIS-DAP over TCP: each packet has an 8-byte header. */
#include "base/bytes.h"
#include "sim/probe/cmsis_dap.h"
#include "sim/probe/tcp_server.h"

enum {
    SIGNATURE = 0x00504144, /* "DAP" */
    HEADER_SIZE = 8,
    LENGTH_OFFSET = 4,
    TYPE_OFFSET = 6,
    STAMP_SIZE = 8, /* nanoseconds, ahead of each packet with --host-clock */
    TYPE_REQUEST = 1,
    TYPE_RESPONSE = 2,
    DEFAULT_PACKET_COUNT = 4,
};

typedef struct {
    int port;
    gboolean host_clock, old_firmware;
    bool has_host_origin;
    int64_t host_origin; /* the host's time, in nanoseconds, at simulated time 0 */
    const Bench *bench;
    CmsisDapModel model;
    TcpServer *server;
    CmsisDap *dap; /* this and the link last as long as a connection */
    HostLink *link;
} DapTcp;

static void deliver(void *context, const uint8_t *reply, size_t size)
{
    DapTcp *tcp = context;
    uint8_t packet[HEADER_SIZE + STAMP_SIZE + CMSIS_DAP_MAX_PACKET];
    size_t stamp_size = tcp->host_clock ? STAMP_SIZE : 0;
    store_le(packet, 4, SIGNATURE);
    store_le(packet + LENGTH_OFFSET, 2, stamp_size + size);
    store_le(packet + TYPE_OFFSET, 2, TYPE_RESPONSE);
    store_le(packet + HEADER_SIZE, stamp_size,
             tcp->host_origin + host_link_due_time(tcp->link) / NANOSECOND);
    memcpy(packet + HEADER_SIZE + stamp_size, reply, size);
    tcp_server_send(tcp->server, packet, HEADER_SIZE + stamp_size + size);
}

static void connected(void *context)
{
    DapTcp *tcp = context;
    HostLinkModel timing = {
        .latency = tcp->bench->settings.latency,
        .depth = tcp->model.packet_count,
    };
    tcp->has_host_origin = false;
    tcp->dap = cmsis_dap_new(tcp->bench, &tcp->model);
    tcp->link = host_link_new(tcp->bench, timing, deliver, tcp);
}

/* Returns how many bytes the time stamp takes. */
static size_t take_stamp(DapTcp *tcp, const uint8_t *request, size_t length)
{
    if (!tcp->host_clock || length < STAMP_SIZE)
        return 0;
    int64_t sent = (int64_t)load_le(request, STAMP_SIZE);
    if (!tcp->has_host_origin)
        tcp->host_origin = sent - tcp->bench->timeline->now / NANOSECOND;
    tcp->has_host_origin = true;
    host_link_set_send_time(tcp->link, (sent - tcp->host_origin) * NANOSECOND);
    return STAMP_SIZE;
}

static gssize received(void *context, const uint8_t *bytes, size_t size)
{
    DapTcp *tcp = context;
    size_t used = 0;
    while (size - used >= HEADER_SIZE) {
        const uint8_t *header = bytes + used;
        size_t length = load_le(header + LENGTH_OFFSET, 2);
        if (load_le(header, 4) != SIGNATURE || header[TYPE_OFFSET] != TYPE_REQUEST) {
            breach(tcp->bench->breaches, "CMSIS-DAP: a TCP packet has no request header");
            return -1;
        }
        if (size - used < HEADER_SIZE + length)
            break;
        size_t stamp_size = take_stamp(tcp, header + HEADER_SIZE, length);
        cmsis_dap_submit(tcp->dap, tcp->link, header + HEADER_SIZE + stamp_size,
                         length - stamp_size);
        used += HEADER_SIZE + length;
    }
    return used;
}

static void disconnected(void *context)
{
    DapTcp *tcp = context;
    g_clear_pointer(&tcp->link, host_link_free);
    g_clear_pointer(&tcp->dap, cmsis_dap_free);
}

static void *create(GOptionGroup *options)
{
    DapTcp *tcp = g_new0(DapTcp, 1);
    tcp->port = TCP_NO_PORT;
    const GOptionEntry entries[] = {
        {"cmsis-dap-port", 0, 0, G_OPTION_ARG_INT, &tcp->port,
         "Serve CMSIS-DAP over TCP; 0 takes any free port", "PORT"},
        {"host-clock", 0, 0, G_OPTION_ARG_NONE, &tcp->host_clock,
         "In lockstep, share the clock with the host of that port", NULL},
        {"old-firmware", 0, 0, G_OPTION_ARG_NONE, &tcp->old_firmware,
         "Give that port the bug of Arm's firmware before 2.1.2", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_group_add_entries(options, entries);
    return tcp;
}

static bool start(void *self, const Bench *bench, GError **error)
{
    static const TcpHandlers handlers = {connected, received, disconnected};
    DapTcp *tcp = self;
    const ProbeSettings *settings = &bench->settings;
    if (tcp->port == TCP_NO_PORT)
        return true;

    tcp->bench = bench;
    tcp->model = (CmsisDapModel){
        .vendor = "ocdprof",
        .product = "Simulated CMSIS-DAP",
        .serial = "SIM00001",
        .packet_size = settings->packet_size ? settings->packet_size : CMSIS_DAP_MAX_PACKET,
        .packet_count = settings->packet_count ? settings->packet_count : DEFAULT_PACKET_COUNT,
        .firmware = {.protocol_version = tcp->old_firmware ? "2.0.0" : "2.1.2",
                     .overshoots = tcp->old_firmware,
                     .has_swo = true,
                     .lacks_atomic_commands = settings->lacks_atomic_commands},
    };
    if (!cmsis_dap_check_packets(tcp->model.packet_size, tcp->model.packet_count, error))
        return false;
    tcp->server = tcp_server_new("cmsis-dap", tcp->port, &handlers, tcp, error);
    return tcp->server;
}

static void set_plugged(void *self, bool plugged)
{
    DapTcp *tcp = self;
    tcp_server_set_plugged(tcp->server, plugged);
}

static void destroy(void *self)
{
    DapTcp *tcp = self;
    tcp_server_free(tcp->server);
    g_free(tcp);
}

const FrontEnd cmsis_dap_tcp_front_end = {create, start, set_plugged, destroy};
