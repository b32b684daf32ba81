/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Batches as DAP_Transfer commands. DAP_TransferBlock would carry no more words in a packet, cannot
 * mix accesses, and its full replies end on an endpoint boundary, where probes differ about ZLPs.
 */
#include "adapter/cmsis_dap/probe.h"
#include "adapter/transfer.h"
#include "base/bytes.h"

enum {
    /* Beside these, a request has a transfer's address as it stands. */
    REQUEST_READ = 1 << 1,
    REQUEST_MATCH = 1 << 4,
    REQUEST_SET_MASK = 1 << 5,

    ACK_OK = 1,
    ACK_WAIT = 2,
    ACK_FAULT = 4,
    ACK_BITS = 7,
    ACK_BAD_PARITY = 1 << 3,
    ACK_MISMATCH = 1 << 4,

    HEADER_SIZE = 3, /* request: ID, TAP, count; reply: ID, count, acknowledgement */
    COUNT_AT = 2,
    DELAY_REPLY_SIZE = 2,
    WORD = 4,
};

/* A scan of the JTAG-DP, from idle to idle. */
#define JTAG_TRANSFER_CLOCKS 40

typedef struct {
    Probe *probe;
    Command *open; /* the DAP_Transfer that more transfers may join */
} Encoder;

static bool check_ack(const Command *command, const uint8_t *reply, size_t size, GError **error)
{
    if (size < HEADER_SIZE)
        return reply_check_size(command, size, error);
    if (reply[2] & ACK_BAD_PARITY)
        return fail(error, ERROR_WIRE, TRANSFER_PARITY_TEXT);
    switch (reply[2] & ACK_BITS) {
    case ACK_OK:
        return true;
    case ACK_WAIT:
        return fail(error, ERROR_WAIT, TRANSFER_WAIT_TEXT);
    case ACK_FAULT:
        return fail(error, ERROR_FAULT, TRANSFER_FAULT_TEXT);
    default:
        ((Probe *)command->context)->unanswered = true;
        return fail(error, ERROR_WIRE, TRANSFER_SILENCE_TEXT);
    }
}

/* The command's `first` words are those of a spin, and are dropped. */
static bool decode_transfers(const Command *command, void *batch, const uint8_t *reply, size_t size,
                             GError **error)
{
    if (!check_ack(command, reply, size, error))
        return false;
    if (reply[1] != command->count)
        return fail(error, ERROR_LINK, "the probe made %u transfers of %zu and gave no reason",
                    reply[1], command->count);
    if (!reply_check_size(command, size, error))
        return false;
    for (size_t at = HEADER_SIZE + command->first * WORD; at < command->reply_size; at += WORD)
        batch_push_word(batch, load_le(reply + at, WORD));
    return true;
}

/* ORBTrace flags a mismatch in another bit, and may not have repeated the read. */
static bool decode_spin(const Command *command, G_GNUC_UNUSED void *batch, const uint8_t *reply,
                        size_t size, GError **error)
{
    if (!check_ack(command, reply, size, error))
        return false;
    ((Probe *)command->context)->cannot_spin = !(reply[2] & ACK_MISMATCH);
    return true;
}

static bool extend_transfer(Encoder *encoder, const uint8_t *item, size_t size, size_t reply_size)
{
    if (!encoder->open ||
        !channel_extend(encoder->probe->channel, COUNT_AT, item, size, reply_size))
        return false;
    encoder->open->count++;
    return true;
}

static void add_transfer(Encoder *encoder, const uint8_t *item, size_t size, size_t reply_size)
{
    if (extend_transfer(encoder, item, size, reply_size))
        return;
    uint8_t request[HEADER_SIZE + 1 + WORD] = {DAP_TRANSFER, encoder->probe->tap_index, 1};
    memcpy(request + HEADER_SIZE, item, size);
    encoder->open = channel_add(encoder->probe->channel, request, HEADER_SIZE + size,
                                HEADER_SIZE + reply_size, decode_transfers);
    encoder->open->count = 1;
    encoder->open->context = encoder->probe;
}

static void add_delay(Encoder *encoder, Nanoseconds duration)
{
    encoder->open = NULL;
    probe_add_delay(encoder->probe, duration);
}

/* Keeps the pause at `index` in one packet with all up to the next pause. */
static void add_pause(Encoder *encoder, const Batch *batch, size_t index)
{
    size_t request_size = DAP_DELAY_SIZE + HEADER_SIZE, reply_size = DELAY_REPLY_SIZE + HEADER_SIZE;
    for (size_t i = index + 1; i < batch->accesses->len; i++) {
        const Access *access = batch_access(batch, i);
        if (access->kind == ACCESS_DELAY)
            break;
        request_size += access->kind == ACCESS_WRITE ? 1 + WORD : access->count;
        reply_size += access->kind == ACCESS_WRITE ? 0 : WORD * access->count;
    }
    channel_make_room(encoder->probe->channel, request_size, reply_size);
    add_delay(encoder, batch_access(batch, index)->value);
}

static void add_reads(Encoder *encoder, const Access *access)
{
    for (uint32_t i = 0; i < access->count; i++)
        add_transfer(encoder, &(uint8_t){access->address | REQUEST_READ}, 1, WORD);
}

static void add_dropped_reads(Encoder *encoder, const Access *access)
{
    encoder->open = NULL;
    for (uint32_t i = 0; i < access->count; i++) {
        add_transfer(encoder, &(uint8_t){access->address | REQUEST_READ}, 1, WORD);
        encoder->open->first++;
    }
}

static void use_clock(Encoder *encoder, unsigned hz)
{
    if (hz != encoder->probe->wire_hz)
        encoder->open = NULL;
    probe_use_clock(encoder->probe, hz);
}

/* A read that matches any value takes two transfers, and no room in the reply. */
static void add_idle_transfers(Encoder *encoder, uint8_t address, unsigned count)
{
    if (count >= 2)
        add_transfer(encoder, (uint8_t[1 + WORD]){REQUEST_SET_MASK}, 1 + WORD, 0);
    for (unsigned i = 0; i < count / 2; i++)
        add_transfer(encoder, (uint8_t[1 + WORD]){address | REQUEST_READ | REQUEST_MATCH}, 1 + WORD,
                     0);
}

static void add_prelude(Encoder *encoder, uint8_t address)
{
    Probe *probe = encoder->probe;
    Prelude prelude = pacing_next(&probe->pacing, probe->channel, probe->adapter.clock_hz,
                                  probe->transfer_clocks);
    if (prelude.delay || prelude.idle_transfers) {
        channel_end_packet(probe->channel);
        encoder->open = NULL;
    }
    use_clock(encoder, prelude.clock_hz);
    if (prelude.delay)
        add_delay(encoder, prelude.delay);
    add_idle_transfers(encoder, address, prelude.idle_transfers);
}

/* `follows_on`: the access before was a sample too, as where one takes two registers. */
static void add_samples(Encoder *encoder, const Access *access, bool follows_on)
{
    uint8_t item = access->address | REQUEST_READ;
    for (uint32_t i = 0; i < access->count; i++) {
        if ((i > 0 || follows_on) && extend_transfer(encoder, &item, 1, WORD))
            continue;
        add_prelude(encoder, access->address);
        add_transfer(encoder, &item, 1, WORD);
    }
}

/* Where a batch has pauses, they time its samples. */
static bool needs_pacing(const Batch *batch)
{
    bool has_samples = false;
    for (size_t i = 0; i < batch->accesses->len; i++) {
        AccessKind kind = batch_access(batch, i)->kind;
        if (kind == ACCESS_DELAY)
            return false;
        has_samples |= kind == ACCESS_SAMPLE;
    }
    return has_samples;
}

/*
 * A read that waits for a value which cannot come repeats on the probe, free of the link's limits.
 * Firmware differs by one in how often, which drops out where two spins are compared.
 */
static void add_spin(Encoder *encoder, const Access *access)
{
    Probe *probe = encoder->probe;
    probe_configure_transfers(probe, MIN(access->count - 1, UINT16_MAX));
    uint8_t request[] = {
        DAP_TRANSFER,
        probe->tap_index,
        1,
        access->address | REQUEST_READ | REQUEST_MATCH,
        0xFF,
        0xFF,
        0xFF,
        0xFF,
    };
    channel_add(probe->channel, request, sizeof request, HEADER_SIZE, decode_spin)->context = probe;
    encoder->open = NULL;
}

static void add_write(Encoder *encoder, const Access *access)
{
    Probe *probe = encoder->probe;
    /* On JTAG, ABORT is a scan chain of its own. */
    if (access->address == DP_ABORT && probe->adapter.transport == TRANSPORT_JTAG) {
        uint8_t request[2 + WORD] = {DAP_WRITE_ABORT, probe->tap_index};
        store_le(request + 2, WORD, access->value);
        channel_add_simple(probe->channel, request, sizeof request);
        encoder->open = NULL;
        return;
    }
    uint8_t item[1 + WORD] = {access->address};
    store_le(item + 1, WORD, access->value);
    add_transfer(encoder, item, sizeof item, 0);
}

static void submit(Adapter *adapter, Batch *batch)
{
    Encoder encoder = {.probe = (Probe *)adapter};
    channel_begin(encoder.probe->channel, batch);
    bool paced = needs_pacing(batch);
    if (!paced)
        use_clock(&encoder, adapter->clock_hz);
    for (size_t i = 0; i < batch->accesses->len; i++) {
        const Access *access = batch_access(batch, i);
        switch (access->kind) {
        case ACCESS_READ:
            add_reads(&encoder, access);
            break;
        case ACCESS_SAMPLE:
            if (paced)
                add_samples(&encoder, access, i > 0 && access[-1].kind == ACCESS_SAMPLE);
            else
                add_reads(&encoder, access);
            break;
        case ACCESS_SPIN:
            if (access->count > LEAST_MATCH_RETRIES && !encoder.probe->cannot_spin)
                add_spin(&encoder, access);
            else
                add_dropped_reads(&encoder, access);
            break;
        case ACCESS_WRITE:
            add_write(&encoder, access);
            break;
        case ACCESS_DELAY:
            add_pause(&encoder, batch, i);
            break;
        }
    }
    channel_submit(encoder.probe->channel);
}

static bool collect(Adapter *adapter, G_GNUC_UNUSED Batch *batch, GError **error)
{
    return probe_collect((Probe *)adapter, error);
}

static bool select_tap(Adapter *adapter, const uint8_t *ir_lengths, unsigned count, unsigned index,
                       GError **error)
{
    Probe *probe = (Probe *)adapter;
    if (2 + count > probe->channel->packet_size)
        return fail(error, ERROR_UNSUPPORTED, "a chain of %u TAPs is too long for this probe",
                    count);
    g_autoptr(GByteArray) request = g_byte_array_new();
    g_byte_array_append(request, (uint8_t[]){DAP_JTAG_CONFIGURE, count}, 2);
    g_byte_array_append(request, ir_lengths, count);
    probe->tap_index = index;
    probe->transfer_clocks = JTAG_TRANSFER_CLOCKS + count - 1;
    channel_begin(probe->channel, NULL);
    probe_reconnect(probe);
    channel_add_simple(probe->channel, request->data, request->len);
    channel_submit(probe->channel);
    return probe_collect(probe, error);
}

void probe_configure_transfers(Probe *probe, uint16_t match_retries)
{
    uint8_t request[6] = {DAP_TRANSFER_CONFIGURE, 0 /* idle cycles */};
    store_le(request + 2, 2, WAIT_RETRIES);
    store_le(request + 4, 2, match_retries);
    channel_add_simple(probe->channel, request, sizeof request);
}

const TransferLevel cmsis_dap_transfers = {select_tap, submit, collect};
