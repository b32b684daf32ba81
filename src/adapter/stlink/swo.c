/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SWO. A command tells how many bytes wait, and they come on an endpoint of their own. */
#include "adapter/stlink/probe.h"
#include "base/bytes.h"

enum {
    BUFFER_SIZE = 4096,
    NEARLY_FULL = BUFFER_SIZE - 64, /* the firmware does not report an overrun */
    V2_FASTEST_BAUD = 2250000,
    V3_FASTEST_BAUD = 24000000,
    FULL_SPEED_BYTES_PER_SECOND = 800000,
};

#define DATA_TIMEOUT SECOND

static bool check(const Adapter *adapter, GError **error)
{
    const StLink *link = (const StLink *)adapter;
    return stlink_require(link, FEATURE_SWO, "SWO", error) &&
           (link->swo_endpoint ||
            fail(error, ERROR_UNSUPPORTED, "this ST-Link has no SWO endpoint"));
}

static bool open_swo(Adapter *adapter, SwoLimits *limits, GError **error)
{
    *limits = (SwoLimits){BUFFER_SIZE, FULL_SPEED_BYTES_PER_SECOND};
    return check(adapter, error); /* another may have been plugged in */
}

/* The firmware does not say how close it comes. */
static bool set_baud(Adapter *adapter, unsigned wanted, unsigned *actual,
                     G_GNUC_UNUSED GError **error)
{
    StLink *link = (StLink *)adapter;
    *actual = link->swo_baud = MIN(wanted, link->hardware >= 3 ? V3_FASTEST_BAUD : V2_FASTEST_BAUD);
    return true;
}

bool stlink_stop_swo(Adapter *adapter, GError **error)
{
    StLink *link = (StLink *)adapter;
    bool was_on = link->swo_on;
    link->swo_on = false;
    return !was_on || stlink_call(link, DEBUG_COMMAND(DEBUG_STOP_SWO), 2, error);
}

static bool start(Adapter *adapter, GError **error)
{
    StLink *link = (StLink *)adapter;
    StLinkCommand command = DEBUG_COMMAND(DEBUG_START_SWO);
    store_le(command.bytes + 2, 2, BUFFER_SIZE);
    store_le(command.bytes + 4, 4, link->swo_baud);
    link->swo_on = stlink_stop_swo(adapter, error) && stlink_call(link, command, 2, error);
    return link->swo_on;
}

static bool read_swo(Adapter *adapter, GByteArray *bytes, bool *overrun, GError **error)
{
    StLink *link = (StLink *)adapter;
    if (!link->swo_on)
        return fail(error, ERROR_STATE, SWO_STOPPED_TEXT);
    if (!stlink_ask(link, DEBUG_COMMAND(DEBUG_COUNT_SWO), 2, error))
        return false;
    size_t count = load_le(link->reply->data, 2);
    if (count > BUFFER_SIZE)
        return fail(error, ERROR_LINK, "the probe's reply is garbled: %zu bytes of SWO", count);
    *overrun = count > NEARLY_FULL;
    return count == 0 ||
           usb_pipe_read_aside(link->pipe, link->swo_endpoint, bytes, count, DATA_TIMEOUT, error);
}

const SwoLevel stlink_swo = {check, open_swo, set_baud, start, read_swo, stlink_stop_swo};
