/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A board like an RP2350's: two Cortex-M33 cores, on two access ports of one ADIv6 port that starts
 * dormant. */
#include "sim/boards/boards.h"
#include "sim/boards/rp_chip.h"
#include "sim/debug/jtag_dp.h"

#include <elf.h>

static void add_memories(Board *board)
{
    rp_chip_add_memories(board, 4096, 520, 0x400D8000);
}

static Dp *add_port(Board *board, unsigned address_bits)
{
    Dp *dp = dp_new(board, &(DpModel){0x4C013477, .target_select = 0x00040927, address_bits});
    for (unsigned core = 0; core < 2; core++)
        rp_chip_add_core(dp, &cortex_m33, 0x34770008);
    return dp;
}

static void add_cores(Board *board)
{
    add_port(board, 20);
}

/* Unlike the chip's, this port needs SELECT1, starts awake and also speaks JTAG. */
static void add_cores_on_wide_port(Board *board)
{
    jtag_dp_add(add_port(board, 40), 0x4BA06477);
}

const BoardModel rp2350_wide_board = {
    .name = "rp2350-wide",
    .elf_machine = EM_ARM,
    .add_memories = add_memories,
    .add_cores = add_cores_on_wide_port,
};

const BoardModel rp2350_board = {
    .name = "rp2350",
    .elf_machine = EM_ARM,
    .starts_dormant = true,
    .add_memories = add_memories,
    .add_cores = add_cores,
};
