/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/usb/stlink_port.h"

#include "base/bytes.h"

enum {
    DP_IDCODE = 0x0,
    DP_CTRL_STAT = 0x4,
    DP_SELECT = 0x8
};
enum {
    AP_CSW = 0x00,
    AP_TAR = 0x04,
    AP_DRW = 0x0c
};

#define SELECT_DP_BANK 0xfU
#define CTRL_POWER_REQUESTS 0x50000000U
#define CTRL_POWER_ACKS 0xa0000000U
#define CTRL_STICKY_ERROR 0x20U
#define CTRL_STICKY_FLAGS 0x32U
#define ABORT_STICKY_FLAGS 0x1eU
#define CSW_PROTECTION 0xffffff00U
#define CSW_DEFAULT_PROTECTION 0x23000000U
#define CSW_INCREMENT 0x10U

#define DHCSR 0xe000edf0U
#define DCRSR 0xe000edf4U
#define DCRDR 0xe000edf8U
#define DHCSR_REGISTER_READY 0x10000U
#define DCRSR_WRITE 0x10000U

enum {
    JTAG_TO_SWD = 0xe79e,
    SWD_TO_JTAG = 0xe73c,
    RESET_CLOCKS = 56,
    CLOSING_IDLE_CLOCKS = 8,
    DP_IR_LENGTH = 4,
    POLLS = 100,
    TAR_WRAP = 1024,
};

static bool is_jtag(const StlinkPort *port)
{
    return port->master.mode == DP_MASTER_JTAG;
}

static StlinkStatus transfer(StlinkPort *port, unsigned request, uint32_t *data)
{
    bool of_ap = request & REQUEST_AP || request == REQUEST_RDBUFF;
    switch (dp_master_access(&port->master, request, data)) {
    case ACK_OK:
        return STLINK_OK;
    case ACK_WAIT:
        return of_ap ? STLINK_AP_WAIT : STLINK_DP_WAIT;
    case ACK_FAULT:
        return of_ap ? STLINK_AP_FAULT : STLINK_DP_FAULT;
    case ACK_BAD_PARITY:
        return of_ap ? STLINK_AP_PARITY_ERROR : STLINK_DP_PARITY_ERROR;
    default:
        return of_ap ? STLINK_AP_ERROR : STLINK_DP_ERROR;
    }
}

static StlinkStatus put(StlinkPort *port, unsigned request, uint32_t value)
{
    return transfer(port, request, &value);
}

static StlinkStatus get(StlinkPort *port, unsigned request, uint32_t *value)
{
    StlinkStatus status = transfer(port, request | REQUEST_READ, value);
    if (status == STLINK_OK && dp_master_is_posted(&port->master, request))
        return transfer(port, REQUEST_RDBUFF, value);
    return status;
}

static StlinkStatus set_select(StlinkPort *port, uint32_t select)
{
    StlinkStatus status = select == port->select ? STLINK_OK : put(port, DP_SELECT, select);
    if (status == STLINK_OK)
        port->select = select;
    return status;
}

static StlinkStatus select_bank(StlinkPort *port, unsigned ap, uint8_t address)
{
    if (ap != STLINK_DEBUG_PORT)
        return set_select(port, ap << 24 | (address & 0xf0));
    if ((address & REQUEST_ADDRESS) == DP_CTRL_STAT)
        return set_select(port, (port->select & ~SELECT_DP_BANK) | address >> 4);
    return STLINK_OK;
}

static unsigned request_for(unsigned ap, uint8_t address)
{
    return (ap == STLINK_DEBUG_PORT ? 0 : REQUEST_AP) | (address & REQUEST_ADDRESS);
}

/* JTAG has no FAULT answer, so the firmware has to look. */
static StlinkStatus check_sticky_error(StlinkPort *port)
{
    uint32_t control = 0;
    StlinkStatus status = is_jtag(port) ? get(port, DP_CTRL_STAT, &control) : STLINK_OK;
    return status == STLINK_OK && control & CTRL_STICKY_ERROR ? STLINK_STICKY_ERROR : status;
}

StlinkStatus stlink_port_read(StlinkPort *port, unsigned ap, uint8_t address, uint32_t *value)
{
    unsigned request = request_for(ap, address);
    StlinkStatus status = select_bank(port, ap, address);
    if (status != STLINK_OK)
        return status;
    if (ap == STLINK_DEBUG_PORT && port->leaves_dp_reads_posted)
        return transfer(port, request | REQUEST_READ, value);
    status = get(port, request, value);
    return status == STLINK_OK && ap != STLINK_DEBUG_PORT ? check_sticky_error(port) : status;
}

StlinkStatus stlink_port_write(StlinkPort *port, unsigned ap, uint8_t address, uint32_t value)
{
    unsigned request = request_for(ap, address);
    StlinkStatus status = select_bank(port, ap, address);
    if (status == STLINK_OK)
        status = put(port, request, value);
    wire_idle(port->master.wire, CLOSING_IDLE_CLOCKS);
    if (status == STLINK_OK && request == DP_SELECT)
        port->select = value;
    if (status == STLINK_OK && ap != STLINK_DEBUG_PORT && address == AP_CSW)
        port->csw[ap] = value;
    return status;
}

static StlinkStatus clear_errors(StlinkPort *port)
{
    if (is_jtag(port))
        return put(port, DP_CTRL_STAT, CTRL_POWER_REQUESTS | CTRL_STICKY_FLAGS);
    return put(port, 0, ABORT_STICKY_FLAGS);
}

/* The firmware knows two chains: the DP alone, and the DP before an STM32's boundary-scan TAP. */
static void measure_chain(DpMaster *master)
{
    wire_jtag_shift(master->wire, 0x06, 0, 5); /* from Test-Logic-Reset to Shift-IR */
    wire_jtag_shift(master->wire, 0, 0, 32);
    uint32_t flushed = wire_jtag_shift(master->wire, 0, UINT32_MAX, 32);
    wire_jtag_shift(master->wire, 0x03, UINT32_MAX, 3);

    int others = g_bit_nth_lsf(flushed, -1) - DP_IR_LENGTH;
    master->tap_count = others > 0 ? 2 : 1;
    master->ir_lengths[0] = DP_IR_LENGTH;
    master->ir_lengths[1] = others;
    master->instruction = 0;
}

static bool identify(StlinkPort *port)
{
    Wire *wire = port->master.wire;
    wire_swd_write(wire, UINT64_MAX, RESET_CLOCKS);
    wire_swd_write(wire, is_jtag(port) ? SWD_TO_JTAG : JTAG_TO_SWD, 16);
    wire_swd_write(wire, UINT64_MAX, RESET_CLOCKS);
    port->idcode = 0;
    if (is_jtag(port)) {
        measure_chain(&port->master);
        port->idcode = dp_master_read_idcode(&port->master);
    } else {
        wire_idle(wire, CLOSING_IDLE_CLOCKS);
        get(port, DP_IDCODE, &port->idcode);
    }
    return port->idcode && port->idcode != UINT32_MAX;
}

StlinkStatus stlink_port_connect(StlinkPort *port, DpMasterMode mode)
{
    port->master.mode = mode;
    port->select = UINT32_MAX;
    memset(port->csw, 0, sizeof port->csw);
    if (!identify(port))
        return STLINK_NO_IDCODE;

    StlinkStatus status = is_jtag(port) ? STLINK_OK : clear_errors(port);
    if (status == STLINK_OK)
        status = set_select(port, 0);
    if (status == STLINK_OK)
        status = is_jtag(port) ? clear_errors(port) : put(port, DP_CTRL_STAT, CTRL_POWER_REQUESTS);
    for (unsigned i = 0; status == STLINK_OK && i < POLLS; i++) {
        uint32_t control = 0;
        status = get(port, DP_CTRL_STAT, &control);
        if ((control & CTRL_POWER_ACKS) == CTRL_POWER_ACKS)
            return STLINK_OK;
    }
    return status == STLINK_OK ? STLINK_FAULT : status;
}

static StlinkStatus aim(StlinkPort *port, const StlinkBlock *block)
{
    uint32_t *csw = &port->csw[block->ap];
    uint32_t protection = block->protection ? block->protection
                          : *csw            ? *csw & CSW_PROTECTION
                                            : CSW_DEFAULT_PROTECTION;
    uint32_t wanted = protection | (block->increments ? CSW_INCREMENT : 0) | block->width / 2;

    StlinkStatus status = select_bank(port, block->ap, AP_CSW);
    if (status == STLINK_OK && *csw != wanted)
        status = put(port, REQUEST_AP | AP_CSW, wanted);
    if (status != STLINK_OK)
        return status;
    *csw = wanted;
    return put(port, REQUEST_AP | AP_TAR, block->address);
}

static unsigned lane_shift(const StlinkBlock *block, size_t offset)
{
    return (block->address + (block->increments ? offset : 0)) % 4 * 8;
}

static StlinkStatus write_block(StlinkPort *port, const StlinkBlock *block)
{
    StlinkStatus status = STLINK_OK;
    for (size_t i = 0; status == STLINK_OK && i < block->size; i += block->width)
        status = put(port, REQUEST_AP | AP_DRW,
                     load_le(block->data + i, block->width) << lane_shift(block, i));
    return status == STLINK_OK ? put(port, REQUEST_RDBUFF, 0) : status;
}

static StlinkStatus read_block(StlinkPort *port, const StlinkBlock *block)
{
    unsigned request = REQUEST_AP | REQUEST_READ | AP_DRW;
    StlinkStatus status = put(port, request, 0);
    for (size_t i = 0; status == STLINK_OK && i < block->size; i += block->width) {
        uint32_t word = 0;
        status = transfer(port, i + block->width < block->size ? request : REQUEST_RDBUFF, &word);
        if (status == STLINK_OK)
            store_le(block->data + i, block->width, word >> lane_shift(block, i));
    }
    return status;
}

/* The start of the block, as far as TAR is sure to increment. */
static StlinkBlock first_piece(const StlinkPort *port, StlinkBlock block)
{
    if (block.increments && !port->lets_tar_wrap)
        block.size = MIN(block.size, TAR_WRAP - block.address % TAR_WRAP);
    return block;
}

StlinkStatus stlink_port_move(StlinkPort *port, StlinkBlock block)
{
    StlinkStatus status = STLINK_OK;
    while (status == STLINK_OK && block.size) {
        StlinkBlock piece = first_piece(port, block);
        status = aim(port, &piece);
        if (status == STLINK_OK)
            status = piece.writes ? write_block(port, &piece) : read_block(port, &piece);
        block.address += piece.size;
        block.data += piece.size;
        block.size -= piece.size;
    }
    if (status == STLINK_OK)
        status = check_sticky_error(port);
    if (status == STLINK_STICKY_ERROR || status == STLINK_AP_FAULT)
        clear_errors(port);
    return status;
}

StlinkStatus stlink_port_move_word(StlinkPort *port, uint8_t ap, uint32_t address, bool writes,
                                   uint32_t *value)
{
    uint8_t bytes[4];
    store_le(bytes, sizeof bytes, *value);
    StlinkStatus status = stlink_port_move(port, (StlinkBlock){.ap = ap,
                                                               .address = address,
                                                               .width = sizeof bytes,
                                                               .writes = writes,
                                                               .data = bytes,
                                                               .size = sizeof bytes});
    *value = load_le(bytes, sizeof bytes);
    return status;
}

static StlinkStatus await_register(StlinkPort *port)
{
    for (unsigned i = 0; i < POLLS; i++) {
        uint32_t dhcsr = 0;
        StlinkStatus status = stlink_port_move_word(port, 0, DHCSR, false, &dhcsr);
        if (status != STLINK_OK || dhcsr & DHCSR_REGISTER_READY)
            return status;
    }
    return STLINK_FAULT;
}

StlinkStatus stlink_port_move_register(StlinkPort *port, uint8_t selector, bool writes,
                                       uint32_t *value)
{
    uint32_t order = selector | (writes ? DCRSR_WRITE : 0);
    StlinkStatus status = writes ? stlink_port_move_word(port, 0, DCRDR, true, value) : STLINK_OK;
    if (status == STLINK_OK)
        status = stlink_port_move_word(port, 0, DCRSR, true, &order);
    if (status == STLINK_OK)
        status = await_register(port);
    if (status == STLINK_OK && !writes)
        status = stlink_port_move_word(port, 0, DCRDR, false, value);
    return status;
}
