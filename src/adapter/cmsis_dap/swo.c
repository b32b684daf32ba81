/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SWO, fetched with DAP_SWO_Data: every probe that has SWO has that, and few have the endpoint. */
#include "adapter/cmsis_dap/probe.h"
#include "base/bytes.h"

enum {
    INFO_SWO_BUFFER_SIZE = 0xFD,
    TRANSPORT_DATA_COMMAND = 1,
    MODE_OFF = 0,
    MODE_UART = 1,
    CONTROL_STOP = 0,
    CONTROL_START = 1,

    STATUS_ACTIVE = 1 << 0,
    STATUS_LOSSES = 3 << 6, /* a stream error, an overrun */
    STATUS_REPLY_SIZE = 6,
    DATA_HEADER = 4,

    /* Firmware fills its buffer in blocks, and stops in silence when there is no room for one. */
    BUFFER_BLOCK = 64,
    USUAL_PACKETS_IN_FLIGHT = 4,
};

/* Generous ones. On HID a request and its reply each wait for a frame, and may miss one. */
#define BULK_ROUND_TRIP MILLISECOND
#define FRAMES_IN_ROUND_TRIP 4

typedef struct {
    GByteArray *bytes;
    uint8_t status;
} Fetch;

static bool call_with(Probe *probe, uint8_t command, uint8_t argument, GError **error)
{
    return channel_call_simple(probe->channel, (uint8_t[]){command, argument}, 2, error);
}

static bool check(const Adapter *adapter, GError **error)
{
    return ((const Probe *)adapter)->has_swo ||
           fail(error, ERROR_UNSUPPORTED, "this probe's firmware has no SWO in UART mode");
}

static bool open_swo(Adapter *adapter, SwoLimits *limits, GError **error)
{
    Probe *probe = (Probe *)adapter;
    Channel *channel = probe->channel;
    /* The transport cannot change while another program's capture is still on. */
    if (!call_with(probe, DAP_SWO_MODE, MODE_OFF, error) ||
        !call_with(probe, DAP_SWO_TRANSPORT, TRANSPORT_DATA_COMMAND, error) ||
        !call_with(probe, DAP_SWO_MODE, MODE_UART, error) ||
        !probe_read_info(channel, INFO_SWO_BUFFER_SIZE, 4, &probe->swo_buffer_size, error))
        return false;
    if (probe->swo_buffer_size <= BUFFER_BLOCK)
        return fail(error, ERROR_UNSUPPORTED, "this probe's SWO buffer has only %u bytes",
                    probe->swo_buffer_size);

    Nanoseconds round_trip = FRAMES_IN_ROUND_TRIP * adapter->traits.frame ?: BULK_ROUND_TRIP;
    size_t in_flight = MIN(channel->packet_count, USUAL_PACKETS_IN_FLIGHT);
    *limits = (SwoLimits){
        .buffer_size = probe->swo_buffer_size,
        .bytes_per_second =
            (double)(in_flight * (channel->packet_size - DATA_HEADER)) / to_seconds(round_trip),
    };
    return true;
}

static bool set_baud(Adapter *adapter, unsigned wanted, unsigned *actual, GError **error)
{
    uint8_t request[5] = {DAP_SWO_BAUDRATE};
    store_le(request + 1, 4, wanted);
    const GByteArray *reply =
        channel_call(((Probe *)adapter)->channel, request, sizeof request, error);
    if (!reply)
        return false;
    if (reply->len < sizeof request)
        return fail(error, ERROR_LINK, "the probe's reply to DAP_SWO_Baudrate is short");
    *actual = load_le(reply->data + 1, 4);
    return true;
}

static bool start(Adapter *adapter, GError **error)
{
    return call_with((Probe *)adapter, DAP_SWO_CONTROL, CONTROL_START, error);
}

static bool take_data(const Command *command, void *owner, const uint8_t *reply, size_t size,
                      GError **error)
{
    Fetch *fetch = owner;
    size_t count = size < DATA_HEADER ? 0 : load_le(reply + 2, 2);
    if (DATA_HEADER + count > MIN(size, command->reply_size))
        return fail(error, ERROR_LINK, "the probe's reply to DAP_SWO_Data is garbled");
    fetch->status |= reply[1];
    g_byte_array_append(fetch->bytes, reply + DATA_HEADER, count);
    return true;
}

static bool fetch_data(Probe *probe, size_t count, Fetch *fetch, GError **error)
{
    Channel *channel = probe->channel;
    channel_begin(channel, fetch);
    while (count > 0) {
        size_t part = MIN(count, channel->packet_size - DATA_HEADER);
        /* Replies of odd length never end with a full USB packet. */
        part -= part % 2 == 0;
        uint8_t request[3] = {DAP_SWO_DATA};
        store_le(request + 1, 2, part);
        channel_add(channel, request, sizeof request, DATA_HEADER + part, take_data);
        channel_end_packet(channel);
        count -= part;
    }
    channel_submit(channel);
    return probe_collect(probe, error);
}

static bool read_swo(Adapter *adapter, GByteArray *bytes, bool *overrun, GError **error)
{
    Probe *probe = (Probe *)adapter;
    const GByteArray *reply = channel_call(probe->channel, (uint8_t[]){DAP_SWO_STATUS}, 1, error);
    if (!reply)
        return false;
    if (reply->len < STATUS_REPLY_SIZE)
        return fail(error, ERROR_LINK, "the probe's reply to DAP_SWO_Status is short");
    Fetch fetch = {bytes, reply->data[1]};
    if (!(fetch.status & STATUS_ACTIVE))
        return fail(error, ERROR_STATE, SWO_STOPPED_TEXT);

    size_t count = MIN(load_le(reply->data + 2, 4), probe->swo_buffer_size);
    if (count > 0 && !fetch_data(probe, count, &fetch, error))
        return false;
    *overrun = fetch.status & STATUS_LOSSES || count > probe->swo_buffer_size - BUFFER_BLOCK;
    return true;
}

static bool close_swo(Adapter *adapter, GError **error)
{
    Probe *probe = (Probe *)adapter;
    return call_with(probe, DAP_SWO_CONTROL, CONTROL_STOP, error) &&
           call_with(probe, DAP_SWO_MODE, MODE_OFF, error);
}

const SwoLevel cmsis_dap_swo = {check, open_swo, set_baud, start, read_swo, close_swo};
