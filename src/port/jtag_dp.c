/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The JTAG-DP's scan chains (Arm IHI 0031, chapter B3). */
#include "port/dp_codec.h"

enum {
    IR_ABORT = 0x8,
    IR_DPACC = 0xA,
    IR_APACC = 0xB,

    HEAD_BITS = 3, /* in: read and address; out: acknowledgement */
    SCAN_BITS = HEAD_BITS + 32,

    ACK_WAIT = 1,
    ACK_OK_OR_FAULT = 2, /* ADIv6: only a fault, which CTRL/STAT shows there too */
    ACK_ADIV6_OK = 4,
};

static size_t encode(DpEncoder *encoder, DpRequest request)
{
    unsigned instruction = request.address & TRANSFER_AP ? IR_APACC : IR_DPACC;
    if (request.address == DP_ABORT && !request.read)
        instruction = IR_ABORT;
    if (instruction != encoder->instruction) /* an 8-bit IR has ones above */
        jtag_scan_ir(encoder->clocks, encoder->tap, ~UINT64_C(0xF) | instruction);
    encoder->instruction = instruction;

    uint64_t bits = (uint64_t)request.value << HEAD_BITS | request.address >> 2 << 1 | request.read;
    return jtag_scan_value(encoder->clocks, encoder->tap, bits, SCAN_BITS);
}

static DpAck decode(const Clocks *clocks, size_t position, G_GNUC_UNUSED bool read, uint32_t *value)
{
    *value = clocks_captured(clocks, position + HEAD_BITS, 32);
    uint64_t ack = clocks_captured(clocks, position, HEAD_BITS);
    if (ack == ACK_OK_OR_FAULT || ack == ACK_ADIV6_OK)
        return DP_ACK_OK;
    return ack == ACK_WAIT ? DP_ACK_WAIT : DP_ACK_NONE;
}

const DpCodec jtag_dp_codec = {encode, decode, .posts_everything = true};
