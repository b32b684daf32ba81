/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "adapter/cmsis_dap/channel.h"

#define SMALLEST_PACKET 64
#define BUNDLE_HEADER 2 /* DAP_EXECUTE_COMMANDS and a count */
#define SHORTEST_REPLY 2
#define DAP_OK 0x00

struct Job {
    void *owner;
    unsigned packets; /* not yet answered */
    GError *error;
};

struct Packet {
    Job *job;
    uint64_t number, awaited;
    GByteArray *request; /* starts with a bundle header, which a lone command goes without */
    GArray *commands;
    size_t reply_size; /* without a bundle header */
};

static void packet_free(void *data)
{
    Packet *packet = data;
    g_byte_array_unref(packet->request);
    g_array_unref(packet->commands);
    g_free(packet);
}

static void packet_retire(Packet *packet)
{
    packet->job->packets--;
    packet_free(packet);
}

static Command *last_command(const Packet *packet)
{
    return &g_array_index(packet->commands, Command, packet->commands->len - 1);
}

Channel *channel_new(PacketLink *link)
{
    Channel *channel = g_new0(Channel, 1);
    channel->link = link;
    channel->packet_size = SMALLEST_PACKET;
    channel->packet_count = 1;
    channel->timeout = 2 * SECOND;
    channel->reply = g_byte_array_new();
    return channel;
}

void channel_free(Channel *channel)
{
    channel->link->close(channel->link);
    g_byte_array_unref(channel->reply);
    g_clear_error(&channel->broken);
    g_free(channel);
}

/* Building packets. */

static bool fits(const Channel *channel, bool bundled, size_t request_size, size_t reply_size)
{
    size_t header = bundled ? BUNDLE_HEADER : 0;
    const Packet *packet = channel->packet;
    return header + packet->request->len - BUNDLE_HEADER + request_size <= channel->packet_size &&
           header + packet->reply_size + reply_size <= channel->packet_size;
}

void channel_end_packet(Channel *channel)
{
    if (channel->packet)
        g_queue_push_tail(&channel->unsent, g_steal_pointer(&channel->packet));
}

void channel_await_replies(Channel *channel)
{
    channel_end_packet(channel);
    channel->awaited_packet = channel->last_packet;
}

bool channel_follows_success(const Channel *channel, uint64_t packet)
{
    return packet <= channel->awaited_packet ||
           packet + channel->packet_count <= channel->last_packet;
}

bool channel_can_bundle(const Channel *channel, size_t request_size)
{
    return channel->can_bundle && BUNDLE_HEADER + request_size <= channel->packet_size;
}

static bool takes_another_command(const Channel *channel)
{
    const Packet *packet = channel->packet;
    uint8_t last = packet->request->data[last_command(packet)->offset];
    return channel->can_bundle && packet->commands->len < UINT8_MAX &&
           !(channel->overshoots && last == DAP_TRANSFER);
}

void channel_make_room(Channel *channel, size_t request_size, size_t reply_size)
{
    if (channel->packet &&
        !(takes_another_command(channel) && fits(channel, true, request_size, reply_size)))
        channel_end_packet(channel);
}

static Packet *start_packet(Channel *channel)
{
    Packet *packet = g_new0(Packet, 1);
    packet->job = channel->job;
    packet->job->packets++;
    packet->number = ++channel->last_packet;
    packet->awaited = channel->awaited_packet;
    packet->request = g_byte_array_sized_new(BUNDLE_HEADER + channel->packet_size);
    g_byte_array_append(packet->request, (uint8_t[]){DAP_EXECUTE_COMMANDS, 0}, BUNDLE_HEADER);
    packet->commands = g_array_new(FALSE, FALSE, sizeof(Command));
    return packet;
}

Command *channel_add(Channel *channel, const uint8_t *request, size_t request_size,
                     size_t reply_size, ReplyDecoder decode)
{
    channel_make_room(channel, request_size, reply_size);
    if (!channel->packet)
        channel->packet = start_packet(channel);
    Packet *packet = channel->packet;
    Command command = {.decode = decode, .offset = packet->request->len, .reply_size = reply_size};
    g_array_append_val(packet->commands, command);
    g_byte_array_append(packet->request, request, request_size);
    packet->request->data[1] = packet->commands->len;
    packet->reply_size += reply_size;
    return last_command(packet);
}

static bool decode_status(G_GNUC_UNUSED const Command *command, G_GNUC_UNUSED void *owner,
                          const uint8_t *reply, G_GNUC_UNUSED size_t size, GError **error)
{
    return reply_check_status(reply, error);
}

void channel_add_simple(Channel *channel, const uint8_t *request, size_t size)
{
    channel_add(channel, request, size, SHORTEST_REPLY, decode_status);
}

bool channel_extend(Channel *channel, size_t count_at, const uint8_t *item, size_t item_size,
                    size_t reply_size)
{
    Packet *packet = channel->packet;
    Command *command = last_command(packet);
    uint8_t *count = &packet->request->data[command->offset + count_at];
    if (*count == UINT8_MAX || !fits(channel, packet->commands->len > 1, item_size, reply_size))
        return false;
    ++*count;
    g_byte_array_append(packet->request, item, item_size);
    command->reply_size += reply_size;
    packet->reply_size += reply_size;
    return true;
}

/* Decoding replies. */

bool reply_check_status(const uint8_t *reply, GError **error)
{
    return reply[1] == DAP_OK ||
           fail(error, ERROR_LINK, "the probe refused CMSIS-DAP command 0x%02x", reply[0]);
}

bool reply_check_size(const Command *command, size_t size, GError **error)
{
    return size >= command->reply_size ||
           fail(error, ERROR_LINK, "the probe's reply is short: %zu bytes of %zu", size,
                command->reply_size);
}

static bool check_reply_id(const GByteArray *reply, size_t at, uint8_t id, GError **error)
{
    if (at < reply->len && reply->data[at] == DAP_INVALID)
        return fail(error, ERROR_LINK,
                    "the probe lacks CMSIS-DAP command 0x%02x; update its firmware", id);
    if (at < reply->len && reply->data[at] != id)
        return fail(error, ERROR_LINK, "the probe answered CMSIS-DAP command 0x%02x with 0x%02x",
                    id, reply->data[at]);
    return at + SHORTEST_REPLY <= reply->len ||
           fail(error, ERROR_LINK, "the probe's reply is short: %u bytes", reply->len);
}

static bool decode_packet(const Channel *channel, const Packet *packet, GError **error)
{
    const GByteArray *reply = channel->reply;
    size_t at = 0;
    if (packet->commands->len > 1) {
        if (!check_reply_id(reply, 0, DAP_EXECUTE_COMMANDS, error))
            return false;
        at = BUNDLE_HEADER;
    }
    /* A framed link pads every reply. */
    if (!channel->link->frame && reply->len > at + packet->reply_size)
        return fail(error, ERROR_LINK, "the probe's reply is oversized: %u bytes for %zu",
                    reply->len, at + packet->reply_size);

    for (unsigned i = 0; i < packet->commands->len; i++) {
        const Command *command = &g_array_index(packet->commands, Command, i);
        if (!check_reply_id(reply, at, packet->request->data[command->offset], error) ||
            !command->decode(command, packet->job->owner, reply->data + at, reply->len - at, error))
            return false;
        at += command->reply_size;
    }
    return true;
}

/* Moving packets. */

/* Later packets count on the state that the failed one should have left, so they are not sent. */
static void fail_jobs(Channel *channel, const GError *error)
{
    for (GList *link = channel->jobs.head; link; link = link->next) {
        Job *job = link->data;
        if (job->packets && !job->error)
            job->error = g_error_copy(error);
    }
    while (!g_queue_is_empty(&channel->unsent))
        packet_retire(g_queue_pop_head(&channel->unsent));
}

static size_t whole_reply_size(const Packet *packet)
{
    return (packet->commands->len > 1 ? BUNDLE_HEADER : 0) + packet->reply_size;
}

static bool may_send(const Channel *channel, const Packet *packet)
{
    if (channel->in_flight.length == 0)
        return true;
    const Packet *first = channel->in_flight.head->data, *last = channel->in_flight.tail->data;
    if (channel->mixes_up_lengths && whole_reply_size(last) != whole_reply_size(packet))
        return false;
    return channel->in_flight.length < channel->packet_count && first->number > packet->awaited;
}

static void send_packets(Channel *channel)
{
    while (!channel->broken && channel->unsent.length &&
           may_send(channel, channel->unsent.head->data)) {
        Packet *packet = g_queue_pop_head(&channel->unsent);
        size_t skip = packet->commands->len > 1 ? 0 : BUNDLE_HEADER;
        g_queue_push_tail(&channel->in_flight, packet);
        channel->link->send(channel->link, packet->request->data + skip,
                            packet->request->len - skip, whole_reply_size(packet),
                            &channel->broken);
    }
}

static void receive_packet(Channel *channel)
{
    if (!channel->link->receive(channel->link, channel->reply, channel->timeout, &channel->broken))
        return;
    Packet *packet = g_queue_pop_head(&channel->in_flight);
    g_autoptr(GError) error = NULL;
    if (!packet->job->error && !decode_packet(channel, packet, &error)) {
        fail_jobs(channel, error);
        if (error_is(error, ERROR_LINK))
            channel->broken = g_steal_pointer(&error);
    }
    packet_retire(packet);
}

void channel_begin(Channel *channel, void *owner)
{
    if (g_queue_is_empty(&channel->jobs))
        channel->awaited_packet = channel->last_packet;
    channel->job = g_new0(Job, 1);
    channel->job->owner = owner;
}

void channel_submit(Channel *channel)
{
    channel_end_packet(channel);
    g_queue_push_tail(&channel->jobs, g_steal_pointer(&channel->job));
    send_packets(channel);
}

bool channel_collect(Channel *channel, GError **error)
{
    g_autofree Job *job = g_queue_peek_head(&channel->jobs);
    while (job->packets && !channel->broken) {
        receive_packet(channel);
        send_packets(channel);
    }
    if (channel->broken) {
        fail_jobs(channel, channel->broken);
        while (!g_queue_is_empty(&channel->in_flight))
            packet_retire(g_queue_pop_head(&channel->in_flight));
    }
    g_queue_pop_head(&channel->jobs);
    if (job->error)
        g_propagate_error(error, job->error);
    return !job->error;
}

const GByteArray *channel_call(Channel *channel, const uint8_t *request, size_t size,
                               GError **error)
{
    PacketLink *link = channel->link;
    if (!channel->broken && link->send(link, request, size, SMALLEST_PACKET, &channel->broken) &&
        link->receive(link, channel->reply, channel->timeout, &channel->broken) &&
        check_reply_id(channel->reply, 0, request[0], &channel->broken))
        return channel->reply;
    g_propagate_error(error, g_error_copy(channel->broken));
    return NULL;
}

bool channel_call_simple(Channel *channel, const uint8_t *request, size_t size, GError **error)
{
    const GByteArray *reply = channel_call(channel, request, size, error);
    return reply && reply_check_status(reply->data, error);
}
