/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two RISC-V boards. Their harts start at the first address of flash. */
#include "sim/boards/boards.h"
#include "sim/debug/scan_chain.h"
#include "sim/riscv/debug_module.h"

#include <elf.h>

enum {
    KIB = 1024,
    FLASH_SIZE = 128 * KIB,
    RAM_SIZE = 128 * KIB,
};

#define RV32_FLASH UINT64_C(0x08000000)
#define RV32_RAM UINT64_C(0x20000000)
#define RV32_DBGMCU UINT64_C(0xE0042000)
#define RV64_FLASH UINT64_C(0x1020000000)
#define RV64_RAM UINT64_C(0x1080000000)

static void add_flash_and_ram(Board *board, uint64_t flash, uint64_t ram)
{
    memset(bus_add_memory(board->bus, REGION_FLASH, flash, FLASH_SIZE), 0xFF, FLASH_SIZE);
    bus_add_memory(board->bus, REGION_RAM, ram, RAM_SIZE);
}

/* RV32IMAC, with the addresses and the scan chain of a GD32VF103. */

static void add_rv32_memories(Board *board)
{
    add_flash_and_ram(board, RV32_FLASH, RV32_RAM);
    bus_add_memory(board->bus, REGION_RAM, RV32_DBGMCU, 4 * KIB);
}

static void add_rv32_cores(Board *board)
{
    tap_add(board, &(TapModel){.ir_length = 5, .idcode = 0x790007A3, .idcode_instruction = 1});
    dtm_add(debug_module_new(board, 32, RV32_FLASH), 0x1000563D);
}

const BoardModel rv32_board = {
    .name = "rv32",
    .elf_machine = EM_RISCV,
    .add_memories = add_rv32_memories,
    .add_cores = add_rv32_cores,
};

/* RV64GC, with all its memory above 4 GiB. */

static void add_rv64_memories(Board *board)
{
    add_flash_and_ram(board, RV64_FLASH, RV64_RAM);
}

static void add_rv64_cores(Board *board)
{
    dtm_add(debug_module_new(board, 64, RV64_FLASH), 0x20000913);
}

const BoardModel rv64_board = {
    .name = "rv64",
    .elf_machine = EM_RISCV,
    .add_memories = add_rv64_memories,
    .add_cores = add_rv64_cores,
};
