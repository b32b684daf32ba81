/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/debug/root_bus.h"

#include "sim/debug/coresight.h"

#include <inttypes.h>

enum {
    PORT_SPACING = 0x2000, /* the first is that far from 0 too */
    PORT_REGISTERS = 0xD00,
    PORT_REGISTERS_END = 0xE00,
    ARCHITECTURE_MEM_AP = 0x0A17,
    AHB_AP_PART = 0x9E3,

    ARCHITECTURE_ROM_TABLE = 0x0AF7,
    ROM_TABLE_PART = 0x7D5,
    ENTRY_PRESENT = 3,
    DEVID = 0xFC8, /* bit 0: entries have 64 bits */
};

static uint32_t read_table(const Dp *dp, uint32_t offset)
{
    unsigned entry_size = root_bus_is_wide(dp) ? 8 : 4;
    uint64_t index = offset / entry_size;
    if (index < dp->access_ports->len) {
        uint64_t entry = ((index + 1) * PORT_SPACING - root_bus_table(dp)) | ENTRY_PRESENT;
        return entry >> 8 * (offset % entry_size);
    }
    return offset == DEVID ? root_bus_is_wide(dp)
                           : coresight_id(ARCHITECTURE_ROM_TABLE, ROM_TABLE_PART, offset);
}

ApResult root_bus_access(const Dp *dp, uint64_t address, bool write, uint32_t *data)
{
    uint32_t offset = address % COMPONENT_SIZE;
    uint64_t base = address - offset, index = base / PORT_SPACING - 1;
    if (base == root_bus_table(dp)) {
        *data = read_table(dp, offset);
        return AP_REGISTER;
    }
    if (base % PORT_SPACING != 0 || index >= dp->access_ports->len)
        return AP_ERROR;

    if (offset >= PORT_REGISTERS && offset < PORT_REGISTERS_END)
        return mem_ap_access(dp->access_ports->pdata[index], offset - PORT_REGISTERS, write, data);
    if (offset < PORT_REGISTERS)
        breach(dp->board->breaches,
               "0x%" PRIx64 " was used, but an ADIv6 port's registers start at offset 0xd00",
               address);
    *data = coresight_id(ARCHITECTURE_MEM_AP, AHB_AP_PART, offset);
    return AP_REGISTER;
}
