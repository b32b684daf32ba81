/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The conversation: acknowledgements, refusals, and finding a packet's handler. */
#include "server/gdb/peer.h"

#include "server/gdb/breakpoints.h"
#include "server/gdb/monitor.h"
#include "server/gdb/run.h"
#include "server/http_guard.h"

#define NOISE_KEPT 16

void gdb_send(GdbPeer *peer, const char *payload, size_t size)
{
    gdb_encode(peer->last_frame, payload, size);
    connection_write(peer->connection, peer->last_frame->str, peer->last_frame->len);
}

void gdb_send_console(GdbPeer *peer, const char *text)
{
    g_autoptr(GString) payload = g_string_new(NULL);
    size_t left = strlen(text);
    do {
        size_t size = MIN(left, (GDB_PACKET_SIZE - 1) / 2);
        g_string_assign(payload, "O");
        gdb_append_hex(payload, text, size);
        gdb_send(peer, payload->str, payload->len);
        text += size;
        left -= size;
    } while (left > 0);
}

static void send_error(GdbPeer *peer, const char *message)
{
    g_autofree char *payload =
        peer->takes_error_text ? g_strconcat("E.", message, NULL) : g_strdup("E01");
    gdb_send(peer, payload, strlen(payload));
}

static void acknowledge(const GdbPeer *peer, char verdict)
{
    if (!peer->no_acks)
        connection_write(peer->connection, &verdict, 1);
}

static bool stop_acks(GdbRequest *request, G_GNUC_UNUSED GError **error)
{
    request->peer->no_acks = true;
    return gdb_reply_ok(request);
}

static const GdbPacket general_packets[] = {
    {"QStartNoAckMode", stop_acks, 0},
    {0},
};

/* Requests that always get the same answer. The first name that fits counts. */
static const struct {
    const char *name, *reply;
} fixed_replies[] = {
    {"qAttached", "1"}, /* so that GDB detaches when it quits */
    {"qSymbol:", "OK"},      {"vCont?", "vCont;c;C;s;S"},      {"H", "OK"},           {"T", "OK"},
    {"qCRC:", ""}, /* GDB then reads the memory itself */
    {"qC", "QC" GDB_THREAD}, {"qfThreadInfo", "m" GDB_THREAD}, {"qsThreadInfo", "l"},
};

static const char *fixed_reply(GdbFields fields)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_replies); i++) {
        if (gdb_take_text(&fields, fixed_replies[i].name))
            return fixed_replies[i].reply;
    }
    return ""; /* not supported */
}

static const GdbPacket *const packet_tables[] = {
    gdb_memory_packets,  gdb_register_packets,    gdb_run_packets, gdb_breakpoint_packets,
    gdb_monitor_packets, gdb_description_packets, general_packets,
};

/* No name is the beginning of another. */
static const GdbPacket *take_name(GdbFields *fields)
{
    for (size_t i = 0; i < G_N_ELEMENTS(packet_tables); i++) {
        for (const GdbPacket *packet = packet_tables[i]; packet->name; packet++) {
            if (gdb_take_text(fields, packet->name))
                return packet;
        }
    }
    return NULL;
}

static void answer(GdbPeer *peer)
{
    g_autoptr(GString) reply = g_string_new(NULL);
    GdbRequest request = {peer, .fields = gdb_fields(peer->decoder.payload), .reply = reply};
    const GdbPacket *packet = take_name(&request.fields);
    if (packet)
        request.variant = packet->variant;
    else
        g_string_assign(reply, fixed_reply(request.fields));

    g_autoptr(GError) error = NULL;
    if (packet && !packet->handler(&request, &error)) {
        /* Before version 15, GDB shows no more than that the request failed. */
        g_critical("GDB's '%s' request: %s", packet->name, error->message);
        send_error(peer, error->message);
    } else if (!request.no_reply) {
        gdb_send(peer, reply->str, reply->len);
    }
}

/* Only a packet shows that the client is a debugger: a port scan halts no core and takes no seat.
 */
static bool admit(GdbPeer *peer, GError **error)
{
    GdbService *service = peer->service;
    int limit = service->target->gdb_max_connections;
    if (limit >= 0 && service->peers->len >= (unsigned)limit)
        return fail(error, ERROR_STATE, "%s allows no more than %d; see -gdb-max-connections",
                    service->target->name, limit);
    peer->target = board_target_ready(service->target, error);
    if (!peer->target)
        return false;
    g_ptr_array_add(service->peers, peer);
    return true;
}

static void serve_packet(GdbPeer *peer)
{
    bool is_first = !peer->target;
    g_autoptr(GError) error = NULL;
    if (is_first && !admit(peer, &error)) {
        g_critical("rejected 'gdb' connection: %s", error->message);
        connection_close(peer->connection);
        return;
    }
    g_string_truncate(peer->noise, 0);
    acknowledge(peer, GDB_ACK);
    if (is_first)
        gdb_attach(peer);
    answer(peer);
}

static void note_noise(GdbPeer *peer, uint8_t byte)
{
    if (peer->noise->len == NOISE_KEPT || (peer->noise->len == 0 && g_ascii_isspace(byte)))
        return;
    g_string_append_c(peer->noise, byte);
    /* `monitor` runs Tcl, so a packet in the body of a web request must not count. */
    if (!http_guard_refuses(peer->connection, peer->noise->str) && peer->noise->len == 1)
        acknowledge(peer, GDB_NAK);
}

static void serve_byte(GdbPeer *peer, uint8_t byte)
{
    if (byte == GDB_NAK && !peer->no_acks)
        connection_write(peer->connection, peer->last_frame->str, peer->last_frame->len);
    else if (byte == GDB_INTERRUPT)
        gdb_interrupt(peer);
    else if (byte != GDB_ACK)
        note_noise(peer, byte);
}

static size_t consume(void *state, const uint8_t *bytes, size_t size)
{
    GdbPeer *peer = state;
    GdbInput input = GDB_INPUT_NONE;
    size_t taken = 0;
    while (taken < size && input == GDB_INPUT_NONE)
        input = gdb_decoder_feed(&peer->decoder, bytes[taken++]);

    switch (input) {
    case GDB_INPUT_NONE:
        break;
    case GDB_INPUT_OUTSIDE:
        serve_byte(peer, bytes[taken - 1]);
        break;
    case GDB_INPUT_PACKET:
        serve_packet(peer);
        break;
    case GDB_INPUT_CORRUPT:
        acknowledge(peer, GDB_NAK);
        if (peer->no_acks)
            send_error(peer, "the packet is corrupt");
        break;
    case GDB_INPUT_TOO_LONG:
        g_warning("refused a GDB packet of more than %d bytes", GDB_PACKET_SIZE);
        acknowledge(peer, GDB_ACK); /* sending it again would not help */
        send_error(peer, "the packet is too long");
        break;
    }
    return taken;
}

static void preview(void *peer, const uint8_t *bytes, size_t size)
{
    gdb_monitor_preview(peer, bytes, size);
}

static void *open_peer(Connection *connection, void *service)
{
    GdbPeer *peer = g_new(GdbPeer, 1);
    *peer = (GdbPeer){
        .service = service,
        .connection = connection,
        .noise = g_string_new(NULL),
        .last_frame = g_string_new(NULL),
        .breakpoints = gdb_breakpoints_new(),
        .client.target = ((GdbService *)service)->target,
    };
    gdb_decoder_init(&peer->decoder, GDB_PACKET_SIZE);
    return peer;
}

static void close_peer(void *state)
{
    GdbPeer *peer = state;
    if (peer->target)
        gdb_detach(peer);
    g_ptr_array_remove(peer->service->peers, peer);
    gdb_decoder_clear(&peer->decoder);
    g_string_free(peer->noise, true);
    g_string_free(peer->last_frame, true);
    g_array_unref(peer->breakpoints);
    g_free(peer);
}

const Protocol gdb_protocol = {
    .name = "gdb", .open = open_peer, .consume = consume, .preview = preview, .close = close_peer};
