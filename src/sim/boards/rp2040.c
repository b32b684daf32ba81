/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A board like an RP2040's: two Cortex-M0+ cores, each behind its own port on a multi-drop SWD
 * line that starts dormant. */
#include "sim/boards/boards.h"
#include "sim/boards/rp_chip.h"

#include <elf.h>

static void add_memories(Board *board)
{
    rp_chip_add_memories(board, 2048, 264, 0x40058000);
}

static void add_cores(Board *board)
{
    for (uint32_t instance = 0; instance < 2; instance++) {
        DpModel port = {0x0BC12477, .target_select = instance << 28 | 0x01002927};
        rp_chip_add_core(dp_new(board, &port), &cortex_m0_plus, 0x04770031);
    }
}

const BoardModel rp2040_board = {
    .name = "rp2040",
    .elf_machine = EM_ARM,
    .starts_dormant = true,
    .add_memories = add_memories,
    .add_cores = add_cores,
};
