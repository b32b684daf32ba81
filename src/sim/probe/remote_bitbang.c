/* SPDX-License-Identifier: GPL-2.0-or-later */
/* OpenOCD's remote_bitbang protocol: one character for each change of the pins. */
#include "sim/probe/host_link.h"
#include "sim/probe/tcp_server.h"

enum {
    CLOCK_HERTZ = 4000000, /* the protocol cannot set one */
    STREAM_DEPTH = 256,
};

typedef struct {
    int port;
    const Bench *bench;
    TcpServer *server;
    HostLink *link;
    bool clock_high;
    bool swdio_released;
} Bitbang;

static bool rises(Bitbang *bitbang, bool high)
{
    bool was_high = bitbang->clock_high;
    bitbang->clock_high = high;
    return high && !was_high;
}

static void answer(GByteArray *reply, bool level)
{
    g_byte_array_append(reply, (const uint8_t *)(level ? "1" : "0"), 1);
}

/* False if the connection is to end. */
static bool obey(Bitbang *bitbang, uint8_t command, GByteArray *reply)
{
    Wire *wire = bitbang->bench->wire;
    switch (command) {
    case '0' ... '7': /* TCK, TMS, TDI */
        if (rises(bitbang, (command - '0') & 4))
            wire_jtag_clock(wire, (command - '0') & 2, (command - '0') & 1);
        return true;
    case 'd' ... 'g': /* SWCLK, SWDIO */
        if (rises(bitbang, (command - 'd') & 2)) {
            SwdioDrive level = (command - 'd') & 1 ? SWDIO_HIGH : SWDIO_LOW;
            wire_swd_clock(wire, bitbang->swdio_released ? SWDIO_RELEASED : level);
        }
        return true;
    case 'r' ... 'u': /* TRST, SRST */
        wire_set_trst(wire, (command - 'r') & 2);
        wire_set_srst(wire, (command - 'r') & 1);
        return true;
    case 'R':
        answer(reply, wire_tdo(wire));
        return true;
    case 'c':
        answer(reply, wire_swdio(wire));
        return true;
    case 'O':
    case 'o':
        bitbang->swdio_released = command == 'o';
        return true;
    case 'Z':
    case 'z':
        wire_wait(wire, command == 'Z' ? MILLISECOND : MICROSECOND);
        return true;
    case 'B': /* the light */
    case 'b':
        return true;
    case 'Q':
        return false;
    default:
        breach(bitbang->bench->breaches, "remote_bitbang: 0x%02x is not a command", command);
        return false;
    }
}

static gssize received(void *context, const uint8_t *bytes, size_t size)
{
    Bitbang *bitbang = context;
    g_autoptr(GByteArray) reply = g_byte_array_new();
    size_t used = 0;
    host_link_begin(bitbang->link);
    wire_set_clock(bitbang->bench->wire, CLOCK_HERTZ);
    while (used < size && obey(bitbang, bytes[used], reply))
        used++;
    host_link_end(bitbang->link, reply->data, reply->len);
    return used == size ? (gssize)size : -1;
}

static void deliver(void *context, const uint8_t *reply, size_t size)
{
    Bitbang *bitbang = context;
    tcp_server_send(bitbang->server, reply, size);
}

static void connected(void *context)
{
    Bitbang *bitbang = context;
    const Bench *bench = bitbang->bench;

    /* Where TCP cuts the stream depends on the machine's load, so in lockstep it costs nothing. */
    HostLinkModel timing = {
        .latency = bench->timeline->lockstep ? 0 : bench->settings.latency,
        .depth = STREAM_DEPTH,
        .throttles = true,
    };
    bitbang->link = host_link_new(bench, timing, deliver, bitbang);
    bitbang->clock_high = bitbang->swdio_released = false;
}

static void disconnected(void *context)
{
    Bitbang *bitbang = context;
    g_clear_pointer(&bitbang->link, host_link_free);
}

static void *create(GOptionGroup *options)
{
    Bitbang *bitbang = g_new0(Bitbang, 1);
    bitbang->port = TCP_NO_PORT;
    const GOptionEntry entries[] = {
        {"bitbang-port", 0, 0, G_OPTION_ARG_INT, &bitbang->port,
         "Serve remote_bitbang, JTAG and SWD; 0 takes any free port", "PORT"},
        G_OPTION_ENTRY_NULL,
    };
    g_option_group_add_entries(options, entries);
    return bitbang;
}

static bool start(void *self, const Bench *bench, GError **error)
{
    static const TcpHandlers handlers = {connected, received, disconnected};
    Bitbang *bitbang = self;
    if (bitbang->port == TCP_NO_PORT)
        return true;
    bitbang->bench = bench;
    bitbang->server = tcp_server_new("remote-bitbang", bitbang->port, &handlers, bitbang, error);
    return bitbang->server;
}

static void set_plugged(void *self, bool plugged)
{
    Bitbang *bitbang = self;
    tcp_server_set_plugged(bitbang->server, plugged);
}

static void destroy(void *self)
{
    Bitbang *bitbang = self;
    tcp_server_free(bitbang->server);
    g_free(bitbang);
}

const FrontEnd remote_bitbang_front_end = {create, start, set_plugged, destroy};
