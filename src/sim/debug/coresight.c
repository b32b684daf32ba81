/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/debug/coresight.h"

#include "base/bytes.h"
#include "sim/bits.h"

enum {
    MEMTYPE = 0xFCC,
    PIDR4 = 0xFD0,
    PIDR0 = 0xFE0,
    CIDR0 = 0xFF0,
    ARM_CONTINUATION_CODE = 4,
    ARM_IDENTITY_CODE = 0x3B,
    ENTRY_PRESENT = 3,
};

uint32_t component_id(ComponentClass class, unsigned part, uint32_t offset)
{
    if (offset < PIDR0)
        return offset == PIDR4 ? ARM_CONTINUATION_CODE : 0;

    /* Four registers hold one byte each. */
    uint32_t id = offset < CIDR0 ? BIT(19) | ARM_IDENTITY_CODE << 12 | part
                                 : 0xB105000D | (uint32_t)class << 12;
    return id >> 8 * field(offset, 3, 2) & 0xFF;
}

uint32_t coresight_id(unsigned architecture, unsigned part, uint32_t offset)
{
    uint32_t by_arm = (ARM_CONTINUATION_CODE << 7 | ARM_IDENTITY_CODE) << 21 | BIT(20);
    return offset == COMPONENT_DEVARCH ? by_arm | architecture
                                       : component_id(CLASS_CORESIGHT, part, offset);
}

void rom_table_add(Bus *bus, uint32_t base, unsigned part, const uint32_t *components,
                   unsigned count)
{
    uint8_t *table = bus_add_memory(bus, REGION_ROM, base, COMPONENT_SIZE);
    for (unsigned i = 0; i < count; i++)
        store_le(table + 4 * i, 4, (components[i] - base) | ENTRY_PRESENT);
    table[MEMTYPE] = 1; /* system memory is on the same bus */
    for (uint32_t offset = PIDR4; offset < COMPONENT_SIZE; offset += 4)
        table[offset] = component_id(CLASS_ROM_TABLE, part, offset);
}
