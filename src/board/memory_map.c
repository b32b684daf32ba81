/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "board/memory_map.h"

#include "target/cortex_m/driver.h"

/* A bank of unknown size may reach up to the next multiple of this. */
#define FLASH_SPAN 0x10000000u
#define CORTEX_M_CODE_REGION 0x20000000u

static bool overlaps(MemoryRange a, MemoryRange b)
{
    return a.base - b.base < b.size || b.base - a.base < a.size;
}

static bool contains(MemoryRange outer, MemoryRange inner)
{
    return inner.size <= outer.size && inner.base - outer.base <= outer.size - inner.size;
}

static bool is_declared_ram(const BoardTarget *target, MemoryRange range)
{
    for (unsigned i = 0; i < target->ram_regions->len; i++) {
        if (contains(g_array_index(target->ram_regions, MemoryRange, i), range))
            return true;
    }
    /* A size without an address must not make RAM of address 0. */
    return target->work_area.base != 0 && contains(target->work_area, range);
}

bool board_may_be_flash(const BoardTarget *target, uint64_t address, uint64_t size)
{
    MemoryRange range = {address, size};
    bool declared_ram = is_declared_ram(target, range);
    for (unsigned i = 0; i < target->flash_banks->len; i++) {
        const FlashBank *bank = target->flash_banks->pdata[i];
        MemoryRange flash = {bank->base, bank->size ?: FLASH_SPAN - bank->base % FLASH_SPAN};
        if (overlaps(flash, range) && (bank->size || !declared_ram))
            return true;
    }
    /* A Cortex-M boots from an alias of its flash, which banks leave out. */
    uint64_t limit = target->flash_banks->len ? FLASH_SPAN : CORTEX_M_CODE_REGION;
    return target->target->type == &cortex_m_type && address < limit && !declared_ram;
}
