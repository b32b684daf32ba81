/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Boards that are only a Cortex-M on SWD, with flash and RAM where an STM32 has them. */
#include "sim/boards/boards.h"
#include "sim/cortex_m/cortex_m.h"
#include "sim/debug/dp.h"

#include <elf.h>
#include <string.h>

enum {
    FLASH_BASE = 0x08000000,
    FLASH_SIZE = 1024 * 1024,
    RAM_BASE = 0x20000000,
    RAM_SIZE = 128 * 1024,
};

typedef struct {
    const CortexMModel *model;
    uint32_t access_port_id;
    CortexMWiring wiring;
} Details;

static void add_memories(Board *board)
{
    memset(bus_add_memory(board->bus, REGION_FLASH, FLASH_BASE, FLASH_SIZE), 0xFF, FLASH_SIZE);
    bus_add_memory(board->bus, REGION_RAM, RAM_BASE, RAM_SIZE);
}

static void add_cores(Board *board)
{
    const Details *details = board->model->details;
    CortexM *cpu = cortex_m_new(board, details->model, details->wiring);
    cortex_m_clock_in_sleep(cpu, true);
    cortex_m_drive_swo(cpu, true);

    board->faults.secure_debug_forbidden = details->wiring.denies_secure_debug;
    Dp *dp = dp_new(board, &(DpModel){.dpidr = 0x2BA01477});
    MemApModel ahb_ap = {details->access_port_id, CORTEX_M_ROM_TABLE, .increment_span = 1024};
    g_ptr_array_add(dp->access_ports, mem_ap_new(board, &ahb_ap, cortex_m_bus(cpu)));
}

#define BOARD(board_name, model, access_port_id, ...)                                              \
    {                                                                                              \
        .name = (board_name),                                                                      \
        .elf_machine = EM_ARM,                                                                     \
        .add_memories = add_memories,                                                              \
        .add_cores = add_cores,                                                                    \
        .details = &(const Details){&(model), access_port_id, {FLASH_BASE, __VA_ARGS__}},          \
    }

const BoardModel cortex_m7_board = BOARD("cortex-m7", cortex_m7, 0x74770001, .secure_code = 0);
const BoardModel cortex_m33_board =
    BOARD("cortex-m33", cortex_m33, 0x14770015, .secure_code = RAM_BASE, .drops_reset_catch = true);
const BoardModel cortex_m33_ns_board = BOARD("cortex-m33-ns", cortex_m33, 0x14770015,
                                             .secure_code = RAM_BASE, .denies_secure_debug = true);
