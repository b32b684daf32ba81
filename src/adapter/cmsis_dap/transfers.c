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
    WRITE_SIZE = 1 + WORD,
};

/* A scan of the JTAG-DP, from idle to idle. */
#define JTAG_TRANSFER_CLOCKS 40

typedef struct {
    Probe *probe;
    Batch *batch;
    Command *open; /* the DAP_Transfer that more transfers may join */
    bool may_halt; /* the segment in hand writes data */
    const Access *last_guard;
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

/* Starts a DAP_Transfer with room for an item of these sizes. */
static void begin_command(Encoder *encoder, size_t size, size_t reply_size)
{
    Probe *probe = encoder->probe;
    channel_make_room(probe->channel, HEADER_SIZE + size, HEADER_SIZE + reply_size);
    encoder->open = channel_add(probe->channel, (uint8_t[]){DAP_TRANSFER, probe->tap_index, 0},
                                HEADER_SIZE, HEADER_SIZE, decode_transfers);
    encoder->open->context = probe;
    addressing_begin_command(&probe->addressing, probe->channel);
}

static void add_transfer(Encoder *encoder, const uint8_t *item, size_t size, size_t reply_size)
{
    while (!extend_transfer(encoder, item, size, reply_size))
        begin_command(encoder, size, reply_size);
}

/* Where the write does not fit, it only starts a new command, which may have other doubts. */
static bool try_write(Encoder *encoder, const Access *write)
{
    uint8_t item[WRITE_SIZE] = {write->address};
    store_le(item + 1, WORD, write->value);
    if (extend_transfer(encoder, item, sizeof item, 0))
        return true;
    begin_command(encoder, sizeof item, 0);
    return false;
}

/* Returns the time that this adds on the wire. */
static Nanoseconds repeat_addressing(Encoder *encoder, bool for_data)
{
    Probe *probe = encoder->probe;
    uint32_t select = probe->addressing.select.value;
    int64_t clocks = 0;
    Access writes[MOST_REPEATED_WRITES];
    while (addressing_list_repeats(&probe->addressing, select, for_data, writes) > 0) {
        if (try_write(encoder, &writes[0])) {
            addressing_note_repeat(&probe->addressing, probe->channel, &writes[0]);
            clocks += probe->transfer_clocks;
        }
    }
    return clocks * SECOND / probe->adapter.clock_hz;
}

static void add_delay(Encoder *encoder, Nanoseconds duration)
{
    encoder->open = NULL;
    probe_add_delay(encoder->probe, duration);
}

/* The accesses from one delay up to the next, which may halt a core and resume it. */
typedef struct {
    size_t request_size, reply_size; /* with the delay */
    bool writes_data;
} Segment;

static Segment measure_segment(const Encoder *encoder, size_t delay_index)
{
    Segment segment = {DAP_DELAY_SIZE + HEADER_SIZE, DELAY_REPLY_SIZE + HEADER_SIZE, false};
    uint32_t select = encoder->probe->addressing.select.value;
    for (size_t i = delay_index + 1; i < encoder->batch->accesses->len; i++) {
        const Access *access = batch_access(encoder->batch, i);
        if (access->kind == ACCESS_DELAY)
            break;
        bool writes = access->kind == ACCESS_WRITE;
        segment.request_size += writes ? WRITE_SIZE : access->count;
        segment.reply_size += writes ? 0 : WORD * access->count;
        segment.writes_data |= writes && addressing_is_data(select, access->address);
        if (writes && access->address == DP_SELECT)
            select = access->value;
    }
    return segment;
}

/* Keeps the segment in one packet, and repeats the addressing before it can have halted a core. */
static void begin_segment(Encoder *encoder, size_t delay_index)
{
    Channel *channel = encoder->probe->channel;
    Addressing *addressing = &encoder->probe->addressing;
    Segment segment = measure_segment(encoder, delay_index);
    size_t size = segment.request_size;
    Access writes[MOST_REPEATED_WRITES];
    addressing_begin_command(addressing, channel);
    if (segment.writes_data)
        size += WRITE_SIZE *
                addressing_list_repeats(addressing, addressing->select.value, true, writes);
    /* A round trip before a halt does less harm than the end of a packet within it. */
    if (channel_can_bundle(channel, segment.request_size) && !channel_can_bundle(channel, size))
        channel_await_replies(channel);
    channel_make_room(channel, size, segment.reply_size);
    add_delay(encoder, batch_access(encoder->batch, delay_index)->value);
    encoder->may_halt = segment.writes_data;
    if (segment.writes_data) {
        begin_command(encoder, WRITE_SIZE, 0);
        repeat_addressing(encoder, true);
    }
}

static void add_reads(Encoder *encoder, const Access *access)
{
    Probe *probe = encoder->probe;
    for (uint32_t i = 0; i < access->count; i++) {
        add_transfer(encoder, &(uint8_t){access->address | REQUEST_READ}, 1, WORD);
        addressing_note(&probe->addressing, probe->channel, access);
    }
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

/* Where a batch has delays, they time its samples. */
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
    probe_configure_transfers(probe, LEAST_MATCH_RETRIES); /* or a guard would wait that long */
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
    bool is_banked = access->address != DP_ABORT && access->address != DP_SELECT;
    bool is_data = addressing_is_data(probe->addressing.select.value, access->address);
    do {
        Nanoseconds added = is_banked ? repeat_addressing(encoder, is_data) : 0;
        encoder->batch->wait_time += encoder->may_halt ? added : 0;
    } while (!try_write(encoder, access));
    addressing_note(&probe->addressing, probe->channel, access);
}

/* Firmware differs in how it flags a mismatch, so the count of transfers decides. */
static bool decode_guarded(const Command *command, void *batch, const uint8_t *reply, size_t size,
                           GError **error)
{
    return check_ack(command, reply, size, error) &&
           (reply[1] == command->count ||
            fail(error, ERROR_FAULT, "a register did not hold the expected value")) &&
           decode_transfers(command, batch, reply, size, error);
}

static void add_guard(Encoder *encoder, const Access *access)
{
    uint8_t item[1 + WORD] = {REQUEST_SET_MASK};
    store_le(item + 1, WORD, access->mask);
    if (!encoder->open)
        begin_command(encoder, sizeof item, 0);
    repeat_addressing(encoder, true);
    if (!encoder->last_guard || encoder->last_guard->mask != access->mask)
        add_transfer(encoder, item, sizeof item, 0);
    item[0] = access->address | REQUEST_READ | REQUEST_MATCH;
    store_le(item + 1, WORD, access->value);
    add_transfer(encoder, item, sizeof item, 0);
    encoder->open->decode = decode_guarded;
    encoder->last_guard = access;
}

/* The size of a command that holds the batch up to its last write or guard; 0 without a guard. */
static size_t guarded_size(const Batch *batch)
{
    const Access *guard = NULL;
    size_t size = HEADER_SIZE, needed = 0;
    for (size_t i = 0; i < batch->accesses->len; i++) {
        const Access *access = batch_access(batch, i);
        if (access->kind == ACCESS_GUARD) {
            size += guard && guard->mask == access->mask ? 0 : 1 + WORD;
            guard = access;
        }
        if (access == guard || access->kind == ACCESS_WRITE)
            needed = size += 1 + WORD;
        else
            size += access->count;
    }
    return guard ? needed : 0;
}

static bool decode_refusal(G_GNUC_UNUSED const Command *command, G_GNUC_UNUSED void *batch,
                           G_GNUC_UNUSED const uint8_t *reply, G_GNUC_UNUSED size_t size,
                           GError **error)
{
    return fail(error, ERROR_UNSUPPORTED, "the guarded accesses do not fit the probe's packet");
}

/* A failure ends only its own command, and the probe goes on with the next. */
static bool make_room_for_guards(Probe *probe, const Batch *batch)
{
    size_t size = guarded_size(batch);
    if (size == 0)
        return true;
    Access writes[MOST_REPEATED_WRITES];
    channel_end_packet(probe->channel);
    addressing_begin_command(&probe->addressing, probe->channel);
    size_t repeats =
        addressing_list_repeats(&probe->addressing, probe->addressing.select.value, true, writes);
    if (size + repeats * WRITE_SIZE > probe->channel->packet_size)
        channel_await_replies(probe->channel); /* so that no addressing has to be repeated */
    if (size <= probe->channel->packet_size)
        return true;
    channel_add(probe->channel, (uint8_t[HEADER_SIZE]){DAP_TRANSFER, probe->tap_index}, HEADER_SIZE,
                HEADER_SIZE, decode_refusal);
    return false;
}

static void submit(Adapter *adapter, Batch *batch)
{
    Encoder encoder = {.probe = (Probe *)adapter, .batch = batch};
    channel_begin(encoder.probe->channel, batch);
    bool paced = needs_pacing(batch);
    if (!paced)
        use_clock(&encoder, adapter->clock_hz);
    bool fits = make_room_for_guards(encoder.probe, batch);
    for (size_t i = 0; fits && i < batch->accesses->len; i++) {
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
        case ACCESS_GUARD:
            add_guard(&encoder, access);
            break;
        case ACCESS_WRITE:
            add_write(&encoder, access);
            break;
        case ACCESS_DELAY:
            begin_segment(&encoder, i);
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
