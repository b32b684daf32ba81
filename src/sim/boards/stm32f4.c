/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A board like an STM32F407's: one Cortex-M4F behind an SWJ-DP and a boundary-scan TAP. */
#include "base/bytes.h"
#include "sim/boards/boards.h"
#include "sim/cortex_m/cortex_m.h"
#include "sim/debug/jtag_dp.h"
#include "sim/debug/scan_chain.h"

#include <elf.h>

enum {
    KIB = 1024,
    FLASH_BASE = 0x08000000,
    FLASH_KIB = 1024,
    SYSTEM_MEMORY = 0x1FFF0000,
    FLASH_SIZE_REGISTER = 0x1FFF7A22,
};

#define DBGMCU_BASE UINT32_C(0xE0042000)

enum {
    DBGMCU_IDCODE,
    DBGMCU_CR,
    DBGMCU_REGISTERS = 4, /* the last two freeze timers and watchdogs */
    CR_DBG_SLEEP = 1,
    CR_TRACE = 7 << 5,
    CR_TRACE_ASYNCHRONOUS = 1 << 5,
};

typedef struct {
    CortexM *cpu;
    uint32_t registers[DBGMCU_REGISTERS];
} Dbgmcu;

static uint32_t dbgmcu_read(void *self, uint32_t offset, const Access *access G_GNUC_UNUSED)
{
    const Dbgmcu *dbgmcu = self;
    return offset / 4 < DBGMCU_REGISTERS ? dbgmcu->registers[offset / 4] : 0;
}

static void dbgmcu_write(void *self, uint32_t offset, uint32_t value,
                         const Access *access G_GNUC_UNUSED)
{
    Dbgmcu *dbgmcu = self;
    if (offset / 4 != DBGMCU_IDCODE && offset / 4 < DBGMCU_REGISTERS)
        dbgmcu->registers[offset / 4] = value;
    cortex_m_clock_in_sleep(dbgmcu->cpu, dbgmcu->registers[DBGMCU_CR] & CR_DBG_SLEEP);
    cortex_m_drive_swo(dbgmcu->cpu,
                       (dbgmcu->registers[DBGMCU_CR] & CR_TRACE) == CR_TRACE_ASYNCHRONOUS);
}

static void dbgmcu_power_on(void *part)
{
    Dbgmcu *dbgmcu = part;
    *dbgmcu = (Dbgmcu){dbgmcu->cpu, {[DBGMCU_IDCODE] = 0x10076413}};
    cortex_m_clock_in_sleep(dbgmcu->cpu, false);
    cortex_m_drive_swo(dbgmcu->cpu, false);
}

static void add_memories(Board *board)
{
    Bus *bus = board->bus;
    memset(bus_add_memory(bus, REGION_FLASH, FLASH_BASE, FLASH_KIB * KIB), 0xFF, FLASH_KIB * KIB);
    bus_add_alias(bus, 0, FLASH_BASE);
    bus_add_memory(bus, REGION_RAM, 0x20000000, 128 * KIB);
    bus_add_memory(bus, REGION_RAM, 0x10000000, 64 * KIB);

    bus_add_memory(bus, REGION_ROM, SYSTEM_MEMORY, 32 * KIB);
    store_le(bus_bytes(bus, FLASH_SIZE_REGISTER, 2), 2, FLASH_KIB);

    /* Peripheral registers only keep what is written to them. */
    bus_add_memory(bus, REGION_RAM, 0x40000000, 512 * KIB);
}

static void add_cores(Board *board)
{
    static const Device dbgmcu_device = {.read = dbgmcu_read, .write = dbgmcu_write};
    Dbgmcu *dbgmcu = board_adopt(board, g_new0(Dbgmcu, 1), dbgmcu_power_on, g_free);
    bus_add_device(board->bus, DBGMCU_BASE, 4 * KIB, &dbgmcu_device, dbgmcu);

    dbgmcu->cpu = cortex_m_new(board, &cortex_m4f, (CortexMWiring){.vector_table = 0});

    Dp *dp = dp_new(board, &(DpModel){.dpidr = 0x2BA01477});
    MemApModel ahb_ap = {0x24770011, CORTEX_M_ROM_TABLE, .increment_span = 4 * KIB};
    g_ptr_array_add(dp->access_ports, mem_ap_new(board, &ahb_ap, cortex_m_bus(dbgmcu->cpu)));

    tap_add(board, &(TapModel){.ir_length = 5, .idcode = 0x06413041, .idcode_instruction = 1});
    jtag_dp_add(dp, 0x4BA00477);
}

const BoardModel stm32f4_board = {
    .name = "stm32f4",
    .elf_machine = EM_ARM,
    .add_memories = add_memories,
    .add_cores = add_cores,
};
