/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/connector.h"

#include "sim/bits.h"
#include "sim/debug/scan_chain.h"
#include "sim/debug/selector.h"
#include "sim/debug/sw_dp.h"

enum {
    FIRST_HERTZ = 4000000,
    MILLIVOLTS = 3300,
};

struct Wire {
    Board *board;
    SimTime period;
    bool clock_is_fixed;
    bool trst;
    Selector selector;
    SwDp sw_dp;
    ScanChain chain;
};

static void power_on(void *part)
{
    Wire *wire = part;
    bool dormant = wire->board->model->starts_dormant;
    wire->selector = (Selector){.protocol = dormant ? PROTOCOL_DORMANT : PROTOCOL_JTAG,
                                .has_dormant_state = dormant};
    sw_dp_power_on(&wire->sw_dp, wire->board);
    scan_chain_reset(&wire->chain);
}

Wire *wire_new(Board *board, uint32_t fixed_hertz)
{
    Wire *wire = g_new(Wire, 1);
    *wire = (Wire){.board = board, .chain.taps = board->taps};
    wire_set_clock(wire, fixed_hertz ? fixed_hertz : FIRST_HERTZ);
    wire->clock_is_fixed = fixed_hertz != 0;
    power_on(wire);
    return board_adopt(board, wire, power_on, g_free);
}

void wire_set_clock(Wire *wire, uint32_t hertz)
{
    if (!wire->clock_is_fixed)
        wire->period = SECOND / MAX(hertz, 1);
}

void wire_wait(Wire *wire, SimTime duration)
{
    wire->board->timeline.now += duration;
}

void wire_set_srst(Wire *wire, bool asserted)
{
    board_set_srst(wire->board, asserted);
}

void wire_set_trst(Wire *wire, bool asserted)
{
    wire->trst = asserted;
    if (asserted)
        scan_chain_reset(&wire->chain);
}

bool wire_srst(const Wire *wire)
{
    return wire->board->srst;
}

bool wire_trst(const Wire *wire)
{
    return wire->trst;
}

SwoLine *wire_swo(Wire *wire)
{
    board_catch_up(wire->board);
    return wire->board->swo;
}

unsigned wire_target_millivolts(const Wire *wire)
{
    return wire->board->powered ? MILLIVOLTS : 0;
}

static bool speaks(const Wire *wire, Protocol protocol)
{
    return wire->board->powered && wire->selector.protocol == protocol;
}

static bool board_drives(const Wire *wire)
{
    return speaks(wire, PROTOCOL_SWD) && sw_dp_drives(&wire->sw_dp);
}

bool wire_swdio(const Wire *wire)
{
    return !board_drives(wire) || sw_dp_output(&wire->sw_dp) & 1;
}

bool wire_swdio_is_hosts(const Wire *wire)
{
    return !board_drives(wire);
}

bool wire_tdo(const Wire *wire)
{
    return !speaks(wire, PROTOCOL_JTAG) || scan_chain_tdo(&wire->chain);
}

/* Clocks within which nothing changes phase. Returns the levels of SWDIO. */
static uint64_t clock_stride(Wire *wire, bool host_drives, uint64_t bits, bool tdi, unsigned count)
{
    Board *board = wire->board;
    if (host_drives && board_drives(wire))
        breach(board->breaches, "the probe drove SWDIO while the board did");
    if (!host_drives)
        bits = board_drives(wire) ? sw_dp_output(&wire->sw_dp) : UINT64_MAX;
    uint64_t levels = low_bits(bits, count);

    board->timeline.now += count * wire->period;
    board->wire_clocks += count;
    if (speaks(wire, PROTOCOL_SWD))
        sw_dp_clock(&wire->sw_dp, levels, count);
    else if (speaks(wire, PROTOCOL_JTAG) && !wire->trst)
        scan_chain_clock(&wire->chain, levels, tdi);

    if (selector_clock(&wire->selector, levels, count) && speaks(wire, PROTOCOL_SWD))
        sw_dp_line_reset(&wire->sw_dp);
    return levels;
}

static uint64_t clock_run(Wire *wire, bool host_drives, uint64_t bits, unsigned count)
{
    uint64_t levels = 0;
    for (unsigned done = 0, stride; done < count; done += stride) {
        unsigned limit = selector_stride(&wire->selector), phase = sw_dp_stride(&wire->sw_dp);
        stride = MIN(count - done, MIN(limit, phase));
        levels |= clock_stride(wire, host_drives, bits >> done, true, stride) << done;
    }
    return levels;
}

bool wire_swd_clock(Wire *wire, SwdioDrive drive)
{
    return clock_stride(wire, drive != SWDIO_RELEASED, drive == SWDIO_HIGH, true, 1);
}

bool wire_jtag_clock(Wire *wire, bool tms, bool tdi)
{
    bool tdo = wire_tdo(wire);
    clock_stride(wire, true, tms, tdi, 1);
    return tdo;
}

void wire_swd_write(Wire *wire, uint64_t bits, unsigned count)
{
    clock_run(wire, true, bits, count);
}

uint64_t wire_swd_read(Wire *wire, unsigned count)
{
    return clock_run(wire, false, 0, count);
}

uint64_t wire_jtag_shift(Wire *wire, uint64_t tms, uint64_t tdi, unsigned count)
{
    uint64_t tdo = 0;
    for (unsigned i = 0; i < count; i++)
        tdo |= (uint64_t)wire_jtag_clock(wire, tms >> i & 1, tdi >> i & 1) << i;
    return tdo;
}

void wire_idle(Wire *wire, unsigned clocks)
{
    /* Low clocks bring every state machine to rest, or flush a chain's shift registers, within
     * this many. After that they only take time. */
    unsigned settling = MIN(clocks, 256);
    for (unsigned i = 0; i < settling; i++)
        wire_swd_clock(wire, SWDIO_LOW);
    wire->board->timeline.now += (clocks - settling) * wire->period;
    wire->board->wire_clocks += clocks - settling;
}

Ack wire_swd_transfer(Wire *wire, SwdFraming framing, unsigned request, uint32_t *data)
{
    enum {
        START_AND_PARK = 0x81,
        ACK_CLOCKS = 3,
        DATA_CLOCKS = 33,
    };

    request &= 0xF;
    wire_swd_write(wire, START_AND_PARK | request << 1 | __builtin_parity(request) << 5, 8);
    wire_swd_read(wire, framing.turnaround);
    Ack ack = wire_swd_read(wire, ACK_CLOCKS);
    if (ack != ACK_OK && ack != ACK_WAIT && ack != ACK_FAULT) {
        wire_swd_read(wire, framing.turnaround + DATA_CLOCKS);
        return ACK_NONE;
    }

    if (ack != ACK_OK && !framing.always_data_phase) {
        wire_swd_read(wire, framing.turnaround);
    } else if (request & REQUEST_READ) {
        uint64_t bits = wire_swd_read(wire, DATA_CLOCKS + framing.turnaround);
        if (ack != ACK_OK)
            return ack;
        *data = bits;
        if (__builtin_parityll(low_bits(bits, DATA_CLOCKS)))
            return ACK_BAD_PARITY;
    } else {
        wire_swd_read(wire, framing.turnaround);
        wire_swd_write(wire, *data | (uint64_t)__builtin_parity(*data) << 32, DATA_CLOCKS);
    }
    return ack;
}
