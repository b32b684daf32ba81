/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/debug/sw_dp.h"

#include "sim/bits.h"
#include "sim/debug/root_bus.h"
#include "sim/wire.h"

/* Debug port registers, as requests. */
enum {
    READ_DPIDR = 0x0 | REQUEST_READ,
    WRITE_ABORT = 0x0,
    READ_CTRL_STAT = 0x4 | REQUEST_READ,
    WRITE_CTRL_STAT = 0x4,
    READ_RESEND = 0x8 | REQUEST_READ,
    WRITE_SELECT = 0x8,
    READ_RDBUFF = 0xC | REQUEST_READ,
    WRITE_TARGETSEL = 0xC,
};

enum {
    BANK_CTRL_STAT,
    BANK_DLCR,
    BANK_TARGETID,
    BANK_DLPIDR,
    BANK_SELECT1 = 5,
};

enum {
    ABORT_DAPABORT = 1 << 0,
    ABORT_STKERRCLR = 1 << 2,
    ABORT_WDERRCLR = 1 << 3,
    ABORT_ORUNERRCLR = 1 << 4,
};

enum {
    REQUEST_CLOCKS = 7, /* after the start bit */
    ACK_CLOCKS = 3,
    DATA_CLOCKS = 33,
    RESET_IDLE_CLOCKS = 2,
    WRITE_BUFFER_CLOCKS = 8,
};

static void enter(SwDp *port, SwdPhase phase, unsigned length)
{
    port->phase = phase;
    port->length = length;
    port->done = 0;
    port->received = 0;
}

static void lock_out(SwDp *port)
{
    enter(port, SWD_LOCKED_OUT, 64);
}

void sw_dp_power_on(SwDp *port, Board *board)
{
    *port = (SwDp){.board = board, .turnaround = 1, .last_read = POISON};
    lock_out(port);
}

void sw_dp_line_reset(SwDp *port)
{
    GPtrArray *ports = port->board->debug_ports;
    /* On a multi-drop line nothing intelligible comes back until TARGETSEL picks one. */
    port->dp = ports->len == 1 ? ports->pdata[0] : NULL;
    for (unsigned i = 0; i < ports->len; i++) {
        Dp *dp = ports->pdata[i];
        if (dp_version(dp) >= 3)
            dp->select &= ~0xFU;
    }
    port->turnaround = 1;
    port->awaits_dpidr = true;
    enter(port, SWD_LINE_RESET, RESET_IDLE_CLOCKS);
}

static unsigned bank(const Dp *dp)
{
    return dp->select & (dp_version(dp) >= 2 ? 0xF : 0x1);
}

static uint32_t read_banked(const SwDp *port)
{
    const Dp *dp = port->dp;
    switch (bank(dp)) {
    case BANK_CTRL_STAT:
        return dp_read_ctrl_stat(dp);
    case BANK_DLCR:
        return (port->turnaround - 1) << 8 | BIT(6);
    case BANK_TARGETID:
        return field(dp->model.target_select, 27, 0);
    case BANK_DLPIDR:
        return (dp->model.target_select & 0xF0000000) | 1;
    default:
        return 0;
    }
}

static uint32_t read_register(SwDp *port)
{
    Dp *dp = port->dp;
    switch (port->request) {
    case READ_DPIDR:
        port->awaits_dpidr = false;
        return dp_read_identity(dp);
    case READ_CTRL_STAT:
        return read_banked(port);
    case READ_RESEND:
        return port->last_read;
    case READ_RDBUFF:
        port->last_read = dp->result;
        dp->result = POISON;
        dp->outstanding = false;
        return port->last_read;
    default:
        port->last_read = dp->result;
        dp_access_ap(dp, port->request & REQUEST_ADDRESS, false, 0);
        return port->last_read;
    }
}

static void write_abort(Dp *dp, uint32_t value)
{
    if (value & ABORT_DAPABORT)
        dp_abort(dp);
    dp->ctrl_stat &= ~((value & ABORT_STKERRCLR ? STAT_STICKYERR : 0) |
                       (value & ABORT_WDERRCLR ? STAT_WDATAERR : 0) |
                       (value & ABORT_ORUNERRCLR ? STAT_STICKYORUN : 0));
}

static void write_register(SwDp *port, uint32_t value)
{
    Dp *dp = port->dp;
    if (port->request & REQUEST_AP) {
        port->write_clocks_due = WRITE_BUFFER_CLOCKS;
        port->write_address = port->request & REQUEST_ADDRESS;
        port->write_data = value;
    } else if (port->request == WRITE_ABORT) {
        write_abort(dp, value);
    } else if (port->request == WRITE_SELECT) {
        dp_write_select(dp, value);
    } else if (bank(dp) == BANK_CTRL_STAT) {
        dp_write_ctrl_stat(dp, value);
    } else if (bank(dp) == BANK_DLCR) {
        port->turnaround = field(value, 9, 8) + 1;
    } else if (bank(dp) == BANK_SELECT1 && root_bus_is_wide(dp)) {
        dp->select1 = value;
        dp->select1_written = true;
    }
}

static void select_target(SwDp *port, uint32_t value)
{
    GPtrArray *ports = port->board->debug_ports;
    port->dp = NULL;
    for (unsigned i = 0; i < ports->len; i++) {
        Dp *dp = ports->pdata[i];
        if (dp_version(dp) >= 2 && dp->model.target_select == value)
            port->dp = dp;
    }
    if (!port->dp)
        lock_out(port);
}

static Ack acknowledge(SwDp *port)
{
    Dp *dp = port->dp;
    unsigned request = port->request;
    if (!dp || fault_strikes(&port->board->faults.unanswered))
        return ACK_NONE;
    if (request == WRITE_TARGETSEL) {
        breach(port->board->breaches, "TARGETSEL was written, but not just after a line reset");
        return ACK_NONE;
    }
    if (port->awaits_dpidr && request != READ_DPIDR) {
        breach(port->board->breaches, "the first transfer after a line reset did not read DPIDR");
        return ACK_NONE;
    }

    if (request == READ_DPIDR || request == WRITE_ABORT ||
        (request == READ_CTRL_STAT && bank(dp) == BANK_CTRL_STAT))
        return ACK_OK;
    if (dp->ctrl_stat & STAT_STICKY)
        return ACK_FAULT;
    bool needs_ap = request & REQUEST_AP || (request == READ_RDBUFF && dp->outstanding);
    return needs_ap && dp_stalls(dp) ? ACK_WAIT : ACK_OK;
}

static void prepare_reply(SwDp *port)
{
    Dp *dp = port->dp;
    bool ok = port->ack == ACK_OK, reads = port->request & REQUEST_READ;
    if (reads && (port->request & REQUEST_AP || port->request == READ_RDBUFF))
        dp->ctrl_stat = merge(dp->ctrl_stat, ok ? STAT_READOK : 0, STAT_READOK);
    if (!ok)
        dp_note_overrun(dp);

    port->has_data_phase = ok || dp->ctrl_stat & CTRL_ORUNDETECT;
    port->reply = port->ack;
    if (reads) {
        uint64_t data = ok ? read_register(port) : POISON;
        data |= (uint64_t)__builtin_parity(data) << 32;
        if (ok && fault_strikes(&port->board->faults.parity_errors))
            data ^= BIT(10);
        port->reply |= data << ACK_CLOCKS;
    }
    enter(port, SWD_TURN_TO_BOARD, port->turnaround);
}

static void end_request(SwDp *port)
{
    /* A malformed request is no breach: the sequences that switch protocols are made of them. */
    unsigned stop_and_park = field(port->received, 6, 5);
    if (__builtin_parity(field(port->received, 4, 0)) || stop_and_park != 2) {
        lock_out(port);
        return;
    }

    port->request = field(port->received, 3, 0);
    board_count_transfer(port->board);
    if (port->request == WRITE_TARGETSEL && port->awaits_dpidr) {
        port->has_data_phase = true;
        enter(port, SWD_TURN_TO_HOST, ACK_CLOCKS + 2 * port->turnaround);
        return;
    }

    port->ack = port->board->powered ? acknowledge(port) : ACK_NONE;
    if (port->ack == ACK_NONE)
        lock_out(port);
    else
        prepare_reply(port);
}

static void end_write_data(SwDp *port)
{
    uint32_t value = port->received;
    bool intact = !__builtin_parityll(port->received);
    enter(port, SWD_IDLE, 1);

    if (port->request == WRITE_TARGETSEL) {
        select_target(port, intact ? value : 0);
    } else if (port->ack == ACK_OK && intact) {
        write_register(port, value);
    } else if (port->ack == ACK_OK) {
        breach(port->board->breaches, "SWD write data had the wrong parity");
        port->dp->ctrl_stat |= STAT_WDATAERR;
    }
}

static void end_phase(SwDp *port)
{
    bool reads = port->request & REQUEST_READ;
    switch (port->phase) {
    case SWD_LOCKED_OUT:
        lock_out(port);
        break;
    case SWD_LINE_RESET:
        if (port->received)
            lock_out(port);
        else
            enter(port, SWD_IDLE, 1);
        break;
    case SWD_IDLE:
        if (port->received)
            enter(port, SWD_REQUEST, REQUEST_CLOCKS);
        else
            enter(port, SWD_IDLE, 1);
        break;
    case SWD_REQUEST:
        end_request(port);
        break;
    case SWD_TURN_TO_BOARD:
        enter(port, SWD_REPLY, ACK_CLOCKS + (reads && port->has_data_phase ? DATA_CLOCKS : 0));
        break;
    case SWD_REPLY:
        enter(port, SWD_TURN_TO_HOST, port->turnaround);
        break;
    case SWD_TURN_TO_HOST:
        if (!reads && port->has_data_phase)
            enter(port, SWD_WRITE_DATA, DATA_CLOCKS);
        else
            enter(port, SWD_IDLE, 1);
        break;
    case SWD_WRITE_DATA:
        end_write_data(port);
        break;
    }
}

unsigned sw_dp_stride(const SwDp *port)
{
    return port->length - port->done;
}

void sw_dp_clock(SwDp *port, uint64_t levels, unsigned count)
{
    if (port->write_clocks_due > 0) {
        port->write_clocks_due -= MIN(port->write_clocks_due, count);
        if (port->write_clocks_due == 0)
            dp_access_ap(port->dp, port->write_address, true, port->write_data);
    }

    port->received |= levels << port->done;
    port->done += count;
    if (port->done == port->length)
        end_phase(port);
}
