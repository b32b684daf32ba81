/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A board like an RP2040's: two Cortex-M0+ cores, each behind its own port on a multi-drop SWD
 * line that starts dormant. Core 0 runs the firmware and core 1 sleeps in the boot ROM. */
#include "base/bytes.h"
#include "sim/boards/boards.h"
#include "sim/cortex_m/cortex_m.h"
#include "sim/debug/dp.h"

#include <elf.h>

enum {
    KIB = 1024,
    ROM_BASE = 0,
    FLASH_BASE = 0x10000000,
    FLASH_SIZE = 2048 * KIB,
    RAM_BASE = 0x20000000,
    RAM_SIZE = 264 * KIB,
    TARGET_ID = 0x01002927,
};

static void write_boot_rom(uint8_t *rom)
{
    enum {
        ENTRY = 0xC0,
        THUMB_BIT = 1,
        WFE = 0xBF20,
        BRANCH_TO_PREVIOUS = 0xE7FD,
    };
    store_le(rom, 4, RAM_BASE + RAM_SIZE);
    store_le(rom + 4, 4, ROM_BASE + ENTRY + THUMB_BIT);
    store_le(rom + ENTRY, 2, WFE);
    store_le(rom + ENTRY + 2, 2, BRANCH_TO_PREVIOUS);
}

static void add_memories(Board *board)
{
    write_boot_rom(bus_add_memory(board->bus, REGION_ROM, ROM_BASE, 16 * KIB));
    memset(bus_add_memory(board->bus, REGION_ROM, FLASH_BASE, FLASH_SIZE), 0xFF, FLASH_SIZE);
    bus_add_memory(board->bus, REGION_RAM, RAM_BASE, RAM_SIZE);
}

static void add_core(Board *board, uint32_t instance, uint32_t vector_table)
{
    CortexM *cpu =
        cortex_m_new(board, &cortex_m0_plus, (CortexMWiring){vector_table, .resets_alone = true});
    Dp *dp = dp_new(board, &(DpModel){0x0BC12477, .target_select = instance << 28 | TARGET_ID});
    MemApModel ahb_ap = {0x04770031, CORTEX_M_ROM_TABLE, .increment_span = KIB};
    g_ptr_array_add(dp->access_ports, mem_ap_new(board, &ahb_ap, cortex_m_bus(cpu)));
}

static void add_cores(Board *board)
{
    add_core(board, 0, FLASH_BASE);
    add_core(board, 1, ROM_BASE);
}

const BoardModel rp2040_board = {
    .name = "rp2040",
    .elf_machine = EM_ARM,
    .starts_dormant = true,
    .add_memories = add_memories,
    .add_cores = add_cores,
};
