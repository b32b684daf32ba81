/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/boards/rp_chip.h"

#include "base/bytes.h"

enum {
    KIB = 1024,
    ROM_BASE = 0,
    FLASH_BASE = 0x10000000,
    RAM_BASE = 0x20000000,
    MAILBOX = 0x20041FFC,
};

#define VTOR UINT32_C(0xE000ED08)

static void write_boot_rom(uint8_t *rom)
{
    enum {
        ENTRY = 0xC0,
        THUMB_BIT = 1,
    };
    static const uint16_t code[] = {
        0x4905, /*       ldr  r1, =MAILBOX */
        0x6808, /* look: ldr  r0, [r1] */
        0x2800, /*       cmp  r0, #0 */
        0xD101, /*       bne  go */
        0xBF20, /*       wfe */
        0xE7FA, /*       b    look */
        0x4903, /* go:   ldr  r1, =VTOR */
        0x6008, /*       str  r0, [r1] */
        0xC806, /*       ldm  r0!, {r1, r2} */
        0x468D, /*       mov  sp, r1 */
        0x4710, /*       bx   r2 */
        0,
    };
    store_le(rom, 4, MAILBOX);
    store_le(rom + 4, 4, ROM_BASE + ENTRY + THUMB_BIT);
    for (unsigned i = 0; i < G_N_ELEMENTS(code); i++)
        store_le(rom + ENTRY + 2 * i, 2, code[i]);
    store_le(rom + ENTRY + sizeof code, 4, MAILBOX);
    store_le(rom + ENTRY + sizeof code + 4, 4, VTOR);
}

void rp_chip_add_memories(Board *board, unsigned flash_kib, unsigned ram_kib, uint32_t watchdog)
{
    Bus *bus = board->bus;
    write_boot_rom(bus_add_memory(bus, REGION_ROM, ROM_BASE, 16 * KIB));
    memset(bus_add_memory(bus, REGION_ROM, FLASH_BASE, flash_kib * KIB), 0xFF, flash_kib * KIB);
    bus_add_memory(bus, REGION_RAM, RAM_BASE, ram_kib * KIB);
    /* The watchdog only keeps what is written to it. */
    bus_add_memory(bus, REGION_RAM, watchdog, 4 * KIB);
}

void rp_chip_add_core(Dp *dp, const CortexMModel *model, uint32_t ap_idr)
{
    Board *board = dp->board;
    CortexMWiring wiring = {board->cores->len == 0 ? FLASH_BASE : ROM_BASE, .resets_alone = true};
    CortexM *cpu = cortex_m_new(board, model, wiring);
    MemApModel ahb_ap = {ap_idr, CORTEX_M_ROM_TABLE, KIB, .core = cortex_m_core(cpu)};
    g_ptr_array_add(dp->access_ports, mem_ap_new(board, &ahb_ap, cortex_m_bus(cpu)));
}
