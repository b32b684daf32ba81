/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Boards with Cortex-A and Cortex-R cores: an APB-AP to their debug logic, an AXI-AP to memory. */
#include "sim/boards/boards.h"
#include "sim/cortex_a/cortex_a.h"
#include "sim/debug/coresight.h"
#include "sim/debug/jtag_dp.h"

#include <elf.h>
#include <unicorn/unicorn.h>

#define RAM_BASE UINT64_C(0x10000000)
#define HIGH_RAM_BASE UINT64_C(0x880000000)
#define KERNEL_BASE UINT64_C(0xFFFF800008000000)

enum {
    RAM_SIZE = 256 * 1024,
    MOST_CORES = 2,

    /* From the ROM table. */
    FIRST_CORE = 0x410000,
    CORE_STRIDE = 0x100000,
    CTI_OFFSET = 0x10000,
    PMU_OFFSET = 0x20000,
    CLUSTER_TABLE = 0x400000,
};

/* Without address bit 31 the software locks apply. */
#define EXTERNAL_VIEW UINT32_C(0x80000000)
#define LOCKED_VIEW UINT32_C(0x20000000)

typedef struct {
    CortexAModel core;
    unsigned core_count;
    uint32_t rom_table;
} Chip;

static void add_memories(Board *board)
{
    bus_add_memory(board->bus, REGION_RAM, RAM_BASE, RAM_SIZE);
    if (board->model->elf_machine != EM_AARCH64)
        return;
    /* There is no MMU, so memory is where a kernel would map it. */
    bus_add_memory(board->bus, REGION_RAM, HIGH_RAM_BASE, RAM_SIZE);
    bus_add_memory(board->bus, REGION_RAM, KERNEL_BASE, RAM_SIZE);
}

static void free_bus(void *bus)
{
    bus_free(bus);
}

static void add_cores(Board *board)
{
    const Chip *chip = board->model->details;
    Bus *apb = board_adopt(board, bus_new(NULL), NULL, free_bus);

    uint32_t components[3 * MOST_CORES], cluster = chip->rom_table + CLUSTER_TABLE;
    unsigned count = 0;
    for (unsigned i = 0; i < chip->core_count; i++) {
        uint32_t base = chip->rom_table + FIRST_CORE + i * CORE_STRIDE;
        CortexAWiring wiring = {RAM_BASE, apb, base, base + CTI_OFFSET, base + PMU_OFFSET};
        cortex_a_add(board, &chip->core, &wiring);
        components[count++] = base;
        if (chip->core.version == DEBUG_V8) {
            components[count++] = wiring.cti_base;
            components[count++] = wiring.pmu_base;
        }
    }
    rom_table_add(apb, chip->rom_table, 0x4A0, &cluster, 1);
    rom_table_add(apb, cluster, 0x4A1, components, count);

    Dp *dp = dp_new(board, &(DpModel){.dpidr = 0x2BA01477});
    MemApModel apb_ap = {0x44770002, chip->rom_table, .increment_span = 1024};
    MemApModel axi_ap = {0x34770004, .increment_span = 1024};
    g_ptr_array_add(dp->access_ports, mem_ap_new(board, &apb_ap, apb));
    g_ptr_array_add(dp->access_ports, mem_ap_new(board, &axi_ap, board->bus));
    jtag_dp_add(dp, 0x4BA00477);
}

#define BOARD(board_name, machine, cores, view, ...)                                               \
    {                                                                                              \
        .name = (board_name),                                                                      \
        .elf_machine = (machine),                                                                  \
        .add_memories = add_memories,                                                              \
        .add_cores = add_cores,                                                                    \
        .details = &(const Chip){{__VA_ARGS__}, (cores), (view)},                                  \
    }

enum {
    BOTH_REGISTERS = SAMPLE_REGISTER_33 | SAMPLE_REGISTER_40,
};

const BoardModel cortex_a7_board =
    BOARD("cortex-a7", EM_ARM, 1, EXTERNAL_VIEW, UC_CPU_ARM_CORTEX_A7, 0x410FC075, DEBUG_V7_1,
          (SamplePlaces)BOTH_REGISTERS, SAMPLE_PLAIN);
const BoardModel cortex_a8_board =
    BOARD("cortex-a8", EM_ARM, 1, EXTERNAL_VIEW, UC_CPU_ARM_CORTEX_A8, 0x413FC082, DEBUG_V7,
          SAMPLE_REGISTER_33, SAMPLE_OFFSET);
const BoardModel cortex_a9_board =
    BOARD("cortex-a9", EM_ARM, 2, EXTERNAL_VIEW, UC_CPU_ARM_CORTEX_A9, 0x413FC090,
          DEBUG_V7_BASELINE, SAMPLE_REGISTER_33, SAMPLE_BRANCH_TARGET);
const BoardModel cortex_a15_board =
    BOARD("cortex-a15", EM_ARM, 1, EXTERNAL_VIEW, UC_CPU_ARM_CORTEX_A15, 0x412FC0F2, DEBUG_V7_1,
          SAMPLE_REGISTER_40, SAMPLE_OFFSET);
const BoardModel cortex_r5_board =
    BOARD("cortex-r5", EM_ARM, 1, EXTERNAL_VIEW, UC_CPU_ARM_CORTEX_R5, 0x411FC152, DEBUG_V7, 0, 0);
const BoardModel cortex_a53_board =
    BOARD("cortex-a53", EM_AARCH64, 1, EXTERNAL_VIEW, UC_CPU_ARM64_A53, 0x410FD034, DEBUG_V8,
          SAMPLE_REGISTER_40, SAMPLE_PLAIN);
const BoardModel cortex_a55_board =
    BOARD("cortex-a55", EM_AARCH64, 2, EXTERNAL_VIEW, UC_CPU_ARM64_A53, 0x412FD050, DEBUG_V8,
          SAMPLE_IN_PMU, SAMPLE_PLAIN);
const BoardModel cortex_a72_board =
    BOARD("cortex-a72", EM_AARCH64, 1, LOCKED_VIEW, UC_CPU_ARM64_A72, 0x410FD083, DEBUG_V8,
          SAMPLE_REGISTER_40, SAMPLE_PLAIN);
