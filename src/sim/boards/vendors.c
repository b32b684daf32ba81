/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Boards that are like an nRF52's, a SAMD21's and a PSoC 6's as far as attaching goes. */
#include "sim/boards/vendors.h"

#include "base/bytes.h"
#include "sim/boards/boards.h"
#include "sim/debug/dp.h"

#include <elf.h>

enum {
    KIB = 1024,
    NRF_FICR = 0x10000000,
    SAM_DSU = 0x41002000,
    DSU_DID = 0x18,
    DSU_CRSTEXT = 1 << 9, /* bit 1 of STATUSA, the second byte */
};

void brand_rom_table(CortexM *cpu, unsigned bank, unsigned code, unsigned part)
{
    uint8_t *table = bus_bytes(cortex_m_bus(cpu), CORTEX_M_ROM_TABLE, 4 * KIB);
    table[0xFD0] = bank;
    table[0xFE0] = part;
    table[0xFE4] = code << 4 | part >> 8;
    table[0xFE8] = 8 | code >> 4;
}

static void add_memories(Board *board)
{
    memset(bus_add_memory(board->bus, REGION_FLASH, 0, 256 * KIB), 0xFF, 256 * KIB);
    bus_add_memory(board->bus, REGION_RAM, 0x20000000, 128 * KIB);
}

static CortexM *add_core(Dp *dp, const CortexMModel *model, uint32_t ap_idr)
{
    CortexM *cpu = cortex_m_new(dp->board, model, (CortexMWiring){0});
    MemApModel ahb_ap = {ap_idr, CORTEX_M_ROM_TABLE, KIB, .core = cortex_m_core(cpu)};
    g_ptr_array_add(dp->access_ports, mem_ap_new(dp->board, &ahb_ap, cortex_m_bus(cpu)));
    return cpu;
}

static void add_nrf52(Board *board)
{
    uint8_t *ficr = bus_add_memory(board->bus, REGION_ROM, NRF_FICR, 4 * KIB);
    store_le(ficr + 0x10, 4, 4 * KIB);
    store_le(ficr + 0x100, 4, 0x52840);
    Dp *dp = dp_new(board, &(DpModel){.dpidr = 0x2BA01477});
    brand_rom_table(add_core(dp, &cortex_m4f, 0x24770011), 2, 0x44, 0x008);
}

/* The first access port is the system's, with no core behind it. */
static void add_psoc6(Board *board)
{
    Dp *dp = dp_new(board, &(DpModel){.dpidr = 0x6BA02477});
    MemApModel system_ap = {0x84770001, 0xF1000000, .increment_span = KIB};
    g_ptr_array_add(dp->access_ports, mem_ap_new(board, &system_ap, board->bus));
    add_core(dp, &cortex_m0_plus, 0x84770001);
    add_core(dp, &cortex_m4f, 0x24770011);
}

static uint32_t dsu_read(void *board, uint32_t offset, const Access *access G_GNUC_UNUSED)
{
    const Core *core = ((Board *)board)->cores->pdata[0];
    return offset == DSU_DID ? 0x10010305 : offset == 0 && core->held ? DSU_CRSTEXT : 0;
}

static void dsu_write(void *self, uint32_t offset, uint32_t value, const Access *access)
{
    Board *board = self;
    if (access->by_debugger && offset == 0 && value & DSU_CRSTEXT)
        board_hold_core(board, board->cores->pdata[0], false);
}

/* The probe leaves SWCLK low, so SRST makes the DSU hold the core. */
static void dsu_reset(void *self)
{
    Board *board = self;
    Core *core = board->cores->pdata[0];
    if (board->srst) {
        core->held = true;
        board_reset_debug_logic(board, core);
    }
}

static void add_samd21(Board *board)
{
    static const Device dsu = {.read = dsu_read, .write = dsu_write};
    bus_add_device(board->bus, SAM_DSU, 4 * KIB, &dsu, board);
    Dp *dp = dp_new(board, &(DpModel){.dpidr = 0x0BC11477});
    brand_rom_table(add_core(dp, &cortex_m0_plus, 0x04770031), 0, 0x1F, 0xCD0);
    board->chip = board;
    board->reset_chip = dsu_reset;
}

#define BOARD(board_name, add)                                                                     \
    {.name = (board_name), .elf_machine = EM_ARM, .add_memories = add_memories, .add_cores = (add)}

const BoardModel nrf52_board = BOARD("nrf52", add_nrf52);
const BoardModel psoc6_board = BOARD("psoc6", add_psoc6);
const BoardModel samd21_board = BOARD("samd21", add_samd21);
