/* SPDX-License-Identifier: GPL-2.0-or-later */
/* System Bus Access, which reaches memory past the harts. */
#include "sim/riscv/debug_module.h"

enum {
    SBCS = 0x38,
    SBADDRESS0 = 0x39,
    SBADDRESS1 = 0x3A,
    SBDATA0 = 0x3C,
    SBDATA1 = 0x3D,

    VERSION_1 = BIT(29),
    BUSY_ERROR = BIT(22),
    BUSY = BIT(21),
    READ_ON_ADDRESS = BIT(20),
    AUTOINCREMENT = BIT(16),
    READ_ON_DATA = BIT(15),
    SETTINGS = 0x3F << 15,
    ERRORS = BUSY_ERROR | 7 << 12,

    BAD_ADDRESS = 2 << 12,
    BAD_ALIGNMENT = 3 << 12,
    BAD_SIZE = 4 << 12,
};

bool debugger_access(Board *board, Bus *bus, uint64_t address, unsigned size, bool write,
                     uint64_t *value)
{
    if (fault_strikes(&board->faults.bus_errors))
        return false;
    uint64_t result = 0;
    for (unsigned done = 0; done < size; done += 4) {
        Access access = {address + done, MIN(size, 4), write, true, *value >> 8 * done};
        if (!bus_access(bus, &access))
            return false;
        result |= (uint64_t)access.value << 8 * done;
    }
    /* The bits above a narrow read are not promised. */
    if (!write)
        *value = result | (size < 8 ? (uint64_t)POISON << 8 * size : 0);
    return true;
}

static bool is_busy(const DebugModule *module)
{
    return module->board->timeline.now < module->registers.system_bus.done_at;
}

static bool collides(DebugModule *module)
{
    if (is_busy(module))
        module->registers.system_bus.control |= BUSY_ERROR;
    return is_busy(module);
}

static void start_access(DebugModule *module, bool write)
{
    SystemBus *port = &module->registers.system_bus;
    Board *board = module->board;
    unsigned size = 1U << field(port->control, 19, 17);
    if (port->control & ERRORS)
        return;
    port->done_at = board->timeline.now + board->faults.register_delay;
    if (8 * size > module->xlen)
        port->control |= BAD_SIZE;
    else if (port->address % size)
        port->control |= BAD_ALIGNMENT;
    else if (!debugger_access(board, board->bus, port->address, size, write, &port->data))
        port->control |= BAD_ADDRESS;
    else if (port->control & AUTOINCREMENT)
        port->address = low_bits(port->address + size, module->xlen);
}

uint32_t system_bus_read(DebugModule *module, unsigned address)
{
    SystemBus *port = &module->registers.system_bus;
    bool wide = module->xlen == 64;
    uint32_t low_data = port->data;
    switch (address) {
    case SBCS:
        return VERSION_1 | port->control | (is_busy(module) ? BUSY : 0) | module->xlen << 5 |
               (wide ? 0xF : 0x7);
    case SBADDRESS0:
        return port->address;
    case SBADDRESS1:
        return port->address >> 32;
    case SBDATA0:
        if (collides(module))
            return POISON;
        if (port->control & READ_ON_DATA)
            start_access(module, false);
        return low_data;
    case SBDATA1:
        return !wide ? 0 : collides(module) ? POISON : port->data >> 32;
    default:
        return 0;
    }
}

static void set_half(uint64_t *whole, bool upper, uint32_t value)
{
    *whole = upper ? (uint64_t)value << 32 | (uint32_t)*whole : *whole >> 32 << 32 | value;
}

void system_bus_write(DebugModule *module, unsigned address, uint32_t value)
{
    SystemBus *port = &module->registers.system_bus;
    bool upper = address == SBADDRESS1 || address == SBDATA1;
    if (address == SBCS) {
        if (is_busy(module))
            breach(module->board->breaches, "sbcs was written during a bus access");
        port->control = merge(port->control & ~(value & ERRORS), value, SETTINGS);
    } else if ((upper && module->xlen < 64) || collides(module)) {
        return;
    } else if (address == SBADDRESS0 || address == SBADDRESS1) {
        set_half(&port->address, upper, value);
        if (!upper && port->control & READ_ON_ADDRESS)
            start_access(module, false);
    } else if (address == SBDATA0 || address == SBDATA1) {
        set_half(&port->data, upper, value);
        if (!upper)
            start_access(module, true);
    }
}
