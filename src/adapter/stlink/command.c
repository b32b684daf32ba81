/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Commands, replies and their status codes. */
#include "adapter/stlink/probe.h"
#include "adapter/transfer.h"
#include "base/bytes.h"

enum {
    STATUS_OK = 0x80,
    STATUS_FAULT = 0x81,
    STATUS_NO_CHIP_FIRST = 0x01, /* to 0x0C: the firmware's many ways to find nothing on the wire */
    STATUS_NO_CHIP_LAST = 0x0C,
    STATUS_WRITE_NOT_VERIFIED = 0x0D,
    STATUS_OTHER_MODE = 0x0E,
    STATUS_AP_WAIT = 0x10,
    STATUS_AP_FAULT = 0x11,
    STATUS_AP_SILENT = 0x12,
    STATUS_AP_PARITY = 0x13,
    STATUS_DP_WAIT = 0x14,
    STATUS_DP_FAULT = 0x15,
    STATUS_DP_SILENT = 0x16,
    STATUS_DP_PARITY = 0x17,
    STATUS_WRITE_PARITY = 0x18,
    STATUS_STICKY_ERROR = 0x19,
    STATUS_STICKY_OVERRUN = 0x1A,
    STATUS_BAD_AP = 0x1D,
    STATUS_NO_SWO = 0x20,
    STATUS_NO_SUCH_CLOCK = 0x41,
    STATUS_NO_SUCH_COMMAND = 0x42,
    STATUS_SIZE = 2,

    /* More than the longest stream or list can take. */
    LONGEST_COMMAND_CLOCKS = 4096 * SWD_TRANSFER_CLOCKS,
};

#define REPLY_TIMEOUT (2 * SECOND)

/* The first firmware that has each feature. Later hardware has them all. */
static const struct {
    uint8_t v2, v3;
} first_firmware[] = {
    [FEATURE_VOLTAGE] = {13, 0},     [FEATURE_LONG_STATUS] = {15, 0},
    [FEATURE_SWD_DIVISOR] = {22, 0}, [FEATURE_JTAG_DIVISOR] = {24, 0},
    [FEATURE_REGISTERS] = {24, 0},   [FEATURE_HALFWORDS] = {26, 0},
    [FEATURE_OPEN_AP] = {28, 0},     [FEATURE_BATCHES] = {32, 2},
    [FEATURE_SWO] = {13, 0},
};

static unsigned firmware_needed(const StLink *link, Feature feature)
{
    if (link->hardware == 2)
        return first_firmware[feature].v2;
    return link->hardware == 3 ? first_firmware[feature].v3 : 0;
}

bool stlink_has(const StLink *link, Feature feature)
{
    return link->firmware >= firmware_needed(link, feature);
}

bool stlink_require(const StLink *link, Feature feature, const char *purpose, GError **error)
{
    return stlink_has(link, feature) ||
           fail(error, ERROR_UNSUPPORTED,
                "%s needs ST-Link firmware V%uJ%u or later, and this is V%uJ%u; update it with "
                "ST's STSW-LINK007",
                purpose, link->hardware, firmware_needed(link, feature), link->hardware,
                link->firmware);
}

static Nanoseconds timeout(const StLink *link)
{
    unsigned hz = link->adapter.clock_hz;
    return REPLY_TIMEOUT + (hz ? LONGEST_COMMAND_CLOCKS * SECOND / hz : 0);
}

bool stlink_send(StLink *link, StLinkCommand command, const uint8_t *data, size_t size,
                 GError **error)
{
    usb_pipe_write(link->pipe, command.bytes, sizeof command.bytes);
    if (size > 0)
        usb_pipe_write(link->pipe, data, size);
    return usb_pipe_flush(link->pipe, timeout(link), error);
}

bool stlink_ask(StLink *link, StLinkCommand command, size_t size, GError **error)
{
    usb_pipe_write(link->pipe, command.bytes, sizeof command.bytes);
    usb_pipe_expect(link->pipe, size);
    if (!usb_pipe_read(link->pipe, link->reply, timeout(link), error))
        return false;
    return link->reply->len == size ||
           fail(error, ERROR_LINK, "the probe's reply is %s: %u bytes for %zu",
                link->reply->len < size ? "short" : "oversized", link->reply->len, size);
}

bool stlink_call(StLink *link, StLinkCommand command, size_t size, GError **error)
{
    for (unsigned attempt = 1;; attempt++) {
        if (!stlink_ask(link, command, size, error))
            return false;
        unsigned status = load_le(link->reply->data, STATUS_SIZE);
        if ((status != STATUS_AP_WAIT && status != STATUS_DP_WAIT) ||
            attempt == STLINK_WAIT_ATTEMPTS)
            return stlink_check_status(status, error);
        clock_sleep(attempt * MILLISECOND);
    }
}

bool stlink_check_status(uint32_t status, GError **error)
{
    switch (status) {
    case STATUS_OK:
    case STATUS_WRITE_NOT_VERIFIED: /* many a register reads back as something else */
        return true;
    case STATUS_AP_WAIT:
    case STATUS_DP_WAIT:
        return fail(error, ERROR_WAIT, TRANSFER_WAIT_TEXT);
    case STATUS_FAULT:
    case STATUS_AP_FAULT:
    case STATUS_DP_FAULT:
    case STATUS_STICKY_ERROR:
    case STATUS_STICKY_OVERRUN:
    case STATUS_BAD_AP:
        return fail(error, ERROR_FAULT, TRANSFER_FAULT_TEXT);
    case STATUS_AP_PARITY:
    case STATUS_DP_PARITY:
    case STATUS_WRITE_PARITY:
        return fail(error, ERROR_WIRE, TRANSFER_PARITY_TEXT);
    case STATUS_NO_CHIP_FIRST ... STATUS_NO_CHIP_LAST:
    case STATUS_OTHER_MODE:
    case STATUS_AP_SILENT:
    case STATUS_DP_SILENT:
        return fail(error, ERROR_WIRE, TRANSFER_SILENCE_TEXT);
    case STATUS_NO_SWO:
        return fail(error, ERROR_UNSUPPORTED, "the ST-Link cannot receive SWO now");
    case STATUS_NO_SUCH_CLOCK:
        return fail(error, ERROR_UNSUPPORTED, "the ST-Link refuses this 'adapter speed'");
    case STATUS_NO_SUCH_COMMAND:
        return fail(error, ERROR_UNSUPPORTED,
                    "the ST-Link's firmware lacks a command; update it with ST's STSW-LINK007");
    default:
        return fail(error, ERROR_LINK, "the probe's reply is garbled: status 0x%x", status);
    }
}
