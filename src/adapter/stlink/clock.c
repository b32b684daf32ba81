/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The clock rates of an ST-Link. It takes the fastest that is not above the request. */
#include "adapter/stlink/probe.h"
#include "base/bytes.h"

enum {
    DEFAULT_SWD_KHZ = 1800,
    DEFAULT_JTAG_KHZ = 1125,

    /* The reply to DEBUG_GET_CLOCKS. */
    CLOCKS_REPLY_SIZE = 52,
    CLOCK_COUNT_AT = 8,
    CLOCKS_AT = 12,
    MAX_CLOCKS = 10,
};

/* Tables of these go from fast to slow, and end with an empty row. */
typedef struct {
    unsigned khz;
    uint16_t divisor;
} Rate;

static const Rate v2_swd_rates[] = {
    {4000, 0}, {1800, 1}, {1200, 2}, {950, 3},  {480, 7}, {240, 15}, {125, 31},
    {100, 40}, {50, 79},  {25, 158}, {15, 265}, {5, 798}, {0},
};

static const Rate v2_jtag_rates[] = {
    {9000, 4}, {4500, 8}, {2250, 16}, {1125, 32}, {562, 64}, {281, 128}, {140, 256}, {0},
};

static const Rate *choose(const Rate *rate, unsigned khz)
{
    while (rate->khz > khz && rate[1].khz)
        rate++;
    return rate;
}

static bool set_v2_speed(StLink *link, bool jtag, unsigned *khz, GError **error)
{
    if (!stlink_has(link, jtag ? FEATURE_JTAG_DIVISOR : FEATURE_SWD_DIVISOR)) {
        *khz = jtag ? DEFAULT_JTAG_KHZ : DEFAULT_SWD_KHZ;
        return true;
    }
    const Rate *rate = choose(jtag ? v2_jtag_rates : v2_swd_rates, *khz);
    *khz = rate->khz;
    StLinkCommand command = DEBUG_COMMAND(jtag ? DEBUG_SET_JTAG_DIVISOR : DEBUG_SET_SWD_DIVISOR);
    store_le(command.bytes + 2, 2, rate->divisor);
    return stlink_call(link, command, 2, error);
}

static bool set_v3_speed(StLink *link, bool jtag, unsigned *khz, GError **error)
{
    if (!stlink_call(link, DEBUG_COMMAND(DEBUG_GET_CLOCKS, jtag), CLOCKS_REPLY_SIZE, error))
        return false;
    Rate rates[MAX_CLOCKS + 1] = {0};
    for (unsigned i = 0; i < MIN(link->reply->data[CLOCK_COUNT_AT], MAX_CLOCKS); i++)
        rates[i].khz = load_le(link->reply->data + CLOCKS_AT + 4 * i, 4);

    *khz = choose(rates, *khz)->khz;
    if (*khz == 0 || *khz > UINT32_MAX / 1000)
        return fail(error, ERROR_LINK, "the probe's reply is garbled: a clock of %u kHz", *khz);
    StLinkCommand command = DEBUG_COMMAND(DEBUG_SET_CLOCK, jtag);
    store_le(command.bytes + 4, 4, *khz);
    return stlink_call(link, command, 8, error);
}

bool stlink_set_speed(Adapter *adapter, unsigned khz, GError **error)
{
    StLink *link = (StLink *)adapter;
    bool jtag = adapter->transport == TRANSPORT_JTAG;
    if (!(link->hardware == 2 ? set_v2_speed : set_v3_speed)(link, jtag, &khz, error))
        return false;
    adapter->clock_hz = khz * 1000;
    link->listed_read_time = 0;
    return true;
}
