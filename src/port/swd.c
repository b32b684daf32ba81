/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "port/swd.h"

#include "port/dp_codec.h"

enum {
    REQUEST_START = 1 << 0,
    REQUEST_PARITY = 1 << 5,
    REQUEST_PARK = 1 << 7,

    TURNAROUND = 1,
    ACK_BITS = 3,
    DATA_BITS = 32,
    PARITY_BITS = 1,

    ACK_OK = 1,
    ACK_WAIT = 2,
    ACK_FAULT = 4,

    LINE_RESET_CYCLES = 56,
    IDLE_CYCLES = 8,
};

#define JTAG_TO_SWD 0xE79E
#define JTAG_TO_DORMANT 0x33BBBBBA
#define SELECTION_ALERT_LOW UINT64_C(0x86852D956209F392)
#define SELECTION_ALERT_HIGH UINT64_C(0x19BC0EA2E3DDAFE9)
#define ACTIVATE_SWD 0x1A

static size_t encode(DpEncoder *encoder, DpRequest request)
{
    unsigned fields = request.address | request.read << 1; /* APnDP, RnW, A[2], A[3] */
    unsigned parity = __builtin_parity(fields) ? REQUEST_PARITY : 0;
    clocks_send(encoder->clocks, 0, REQUEST_START | fields << 1 | parity | REQUEST_PARK, 8);

    /* The turnarounds are captured too, so that a driver can read it all with one command. */
    size_t released = 2 * TURNAROUND + ACK_BITS + (request.read ? DATA_BITS + PARITY_BITS : 0);
    size_t position = clocks_repeat(encoder->clocks, CLOCK_RELEASE | CLOCK_CAPTURE, released);
    if (!request.read)
        clocks_send(encoder->clocks, 0,
                    (uint64_t)__builtin_parity(request.value) << DATA_BITS | request.value,
                    DATA_BITS + PARITY_BITS);
    return position + TURNAROUND;
}

static DpAck decode(const Clocks *clocks, size_t position, bool read, uint32_t *value)
{
    switch (clocks_captured(clocks, position, ACK_BITS)) {
    case ACK_OK:
        break;
    case ACK_WAIT:
        return DP_ACK_WAIT;
    case ACK_FAULT:
        return DP_ACK_FAULT;
    default:
        return DP_ACK_NONE;
    }
    if (!read)
        return DP_ACK_OK;
    uint64_t data = clocks_captured(clocks, position + ACK_BITS, DATA_BITS + PARITY_BITS);
    *value = data;
    return __builtin_parityll(data) ? DP_ACK_BAD_PARITY : DP_ACK_OK;
}

const DpCodec swd_codec = {encode, decode, .posts_everything = false};

void swd_line_reset(Clocks *clocks)
{
    clocks_repeat(clocks, CLOCK_OUT, LINE_RESET_CYCLES);
    clocks_repeat(clocks, 0, IDLE_CYCLES);
}

void swd_switch_from_jtag(Clocks *clocks)
{
    clocks_repeat(clocks, CLOCK_OUT, LINE_RESET_CYCLES);
    clocks_send(clocks, 0, JTAG_TO_SWD, 16);
    swd_line_reset(clocks);
}

void swd_wake_from_dormant(Clocks *clocks)
{
    /* A port that is in JTAG mode can only reach SWD by way of the dormant state. */
    clocks_repeat(clocks, CLOCK_OUT, 9);
    clocks_send(clocks, 0, JTAG_TO_DORMANT, 31);

    clocks_repeat(clocks, CLOCK_OUT, 8);
    clocks_send(clocks, 0, SELECTION_ALERT_LOW, 64);
    clocks_send(clocks, 0, SELECTION_ALERT_HIGH, 64);
    clocks_repeat(clocks, 0, 4);
    clocks_send(clocks, 0, ACTIVATE_SWD, 8);
    swd_line_reset(clocks);
}

void swd_select_target(Clocks *clocks, uint32_t target_select)
{
    encode(&(DpEncoder){.clocks = clocks},
           (DpRequest){.address = DP_TARGETSEL, .value = target_select});
    clocks_repeat(clocks, 0, IDLE_CYCLES);
}
