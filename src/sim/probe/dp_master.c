/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/probe/dp_master.h"

enum {
    IR_ABORT = 0x8,
    IR_DPACC = 0xa,
    IR_APACC = 0xb,
    IR_IDCODE = 0xe,
};

enum {
    JTAG_WAIT = 1,
    JTAG_OK = 2,
    JTAG_ACK_BITS = 3
};

/* TMS levels, first in bit 0, and their count. */
#define IDLE_TO_SHIFT_DR 0x1, 3
#define IDLE_TO_SHIFT_IR 0x3, 4
#define SHIFT_TO_IDLE 0x3, 3
#define EXIT_TO_IDLE 0x1, 2

static void move(DpMaster *master, uint64_t tms, unsigned count)
{
    wire_jtag_shift(master->wire, tms, UINT64_MAX, count);
}

/* With `last`, the final bit leaves the Shift state. */
static uint64_t shift(DpMaster *master, uint64_t tdi, unsigned count, bool last)
{
    if (!count)
        return 0;
    return wire_jtag_shift(master->wire, (uint64_t)last << (count - 1), tdi, count);
}

static void load_instruction(DpMaster *master, unsigned instruction)
{
    if (master->instruction == instruction)
        return;
    master->instruction = instruction;
    move(master, IDLE_TO_SHIFT_IR);
    for (unsigned tap = 0; tap < master->tap_count; tap++) {
        unsigned length = master->ir_lengths[tap];
        for (unsigned i = 0; i < length; i++) {
            bool last = tap + 1 == master->tap_count && i + 1 == length;
            bool bit = tap != master->tap || (i < 32 && instruction >> i & 1);
            wire_jtag_clock(master->wire, last, bit);
        }
    }
    move(master, EXIT_TO_IDLE);
}

static void begin_scan(DpMaster *master, unsigned instruction)
{
    load_instruction(master, instruction);
    move(master, IDLE_TO_SHIFT_DR);
    shift(master, UINT64_MAX, master->tap, false);
}

static uint32_t end_scan(DpMaster *master, uint32_t word)
{
    unsigned bypassed = master->tap_count - master->tap - 1;
    uint32_t captured = shift(master, word, 32, !bypassed);
    shift(master, UINT64_MAX, bypassed, true);
    move(master, EXIT_TO_IDLE);
    return captured;
}

static Ack scan_access(DpMaster *master, unsigned request, uint32_t *data)
{
    begin_scan(master, request & REQUEST_AP ? IR_APACC : IR_DPACC);
    unsigned answer = shift(master, request >> 1, JTAG_ACK_BITS, false);
    if (answer != JTAG_OK)
        move(master, SHIFT_TO_IDLE);
    else if (request & REQUEST_READ)
        *data = end_scan(master, 0);
    else
        end_scan(master, *data);
    wire_idle(master->wire, master->idle_clocks);
    return answer == JTAG_OK ? ACK_OK : answer == JTAG_WAIT ? ACK_WAIT : answer;
}

static Ack swd_access(DpMaster *master, unsigned request, uint32_t *data)
{
    Ack ack = wire_swd_transfer(master->wire, master->framing, request, data);
    if (master->idle_clocks && (ack == ACK_OK || ack == ACK_BAD_PARITY))
        wire_idle(master->wire, master->idle_clocks);
    return ack;
}

bool dp_master_is_posted(const DpMaster *master, unsigned request)
{
    return master->mode == DP_MASTER_JTAG || request & REQUEST_AP;
}

Ack dp_master_access(DpMaster *master, unsigned request, uint32_t *data)
{
    request &= REQUEST_AP | REQUEST_READ | REQUEST_ADDRESS;
    for (unsigned retries = master->wait_retries;; retries--) {
        uint32_t word = *data;
        Ack ack = master->mode == DP_MASTER_JTAG ? scan_access(master, request, &word)
                                                 : swd_access(master, request, &word);
        if (ack == ACK_OK)
            *data = word;
        if (ack != ACK_WAIT || !retries)
            return ack;
    }
}

void dp_master_write_abort(DpMaster *master, uint32_t value)
{
    if (master->mode == DP_MASTER_SWD) {
        swd_access(master, 0, &value);
        return;
    }
    begin_scan(master, IR_ABORT);
    shift(master, 0, JTAG_ACK_BITS, false);
    end_scan(master, value);
}

uint32_t dp_master_read_idcode(DpMaster *master)
{
    begin_scan(master, IR_IDCODE);
    uint32_t idcode = shift(master, UINT64_MAX, 32, true);
    move(master, EXIT_TO_IDLE);
    return idcode;
}
