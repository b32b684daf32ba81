/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The JTAG Debug Transport Module. */
#include "sim/debug/scan_chain.h"
#include "sim/riscv/debug_module.h"

enum {
    IR_LENGTH = 5,
    IR_IDCODE = 0x01,
    IR_DTMCS = 0x10,
    IR_DMI = 0x11,

    ADDRESS_BITS = 7,
    DMI_LENGTH = ADDRESS_BITS + 34,
    DMIRESET = BIT(16),
    DMIHARDRESET = BIT(17),

    /* From Update-DR to Capture-DR, on the way that avoids Run-Test/Idle. */
    SHORTEST_WAY = 2,
};

enum {
    OP_READ = 1,
    OP_WRITE = 2,
    OP_RESERVED = 3,

    STATUS_FAILED = 2,
    STATUS_BUSY = 3,
};

typedef struct {
    unsigned status; /* sticky */
    unsigned address;
    uint32_t result;
    bool in_progress, discards;
    SimTime done_at;
    uint64_t started_at_clock;
} Transaction;

typedef struct {
    DebugModule *module;
    Transaction last;
} Dtm;

static bool is_unfinished(const Dtm *dtm)
{
    Board *board = dtm->module->board;
    uint64_t clocks = board->wire_clocks - dtm->last.started_at_clock;
    return dtm->last.in_progress && (board->timeline.now < dtm->last.done_at ||
                                     clocks < SHORTEST_WAY + board->settings.riscv.idle ||
                                     fault_strikes(&board->faults.waits));
}

static uint64_t capture_dmi(Dtm *dtm)
{
    Board *board = dtm->module->board;
    Transaction *last = &dtm->last;
    board_count_transfer(board);
    last->discards = true;
    if (fault_strikes(&board->faults.unanswered))
        return low_bits(UINT64_MAX, DMI_LENGTH);
    if (!last->status && is_unfinished(dtm))
        last->status = STATUS_BUSY;
    if (last->status)
        return (uint64_t)POISON << 2 | last->status;
    last->in_progress = last->discards = false;
    return (uint64_t)last->address << 34 | (uint64_t)last->result << 2;
}

static unsigned capture(void *self, uint32_t instruction, uint64_t *value)
{
    Dtm *dtm = self;
    if (instruction == IR_DMI) {
        *value = capture_dmi(dtm);
        return DMI_LENGTH;
    }
    if (instruction != IR_DTMCS)
        return 0;
    /* As on some chips, the hint is too low when more than one idle cycle is needed. */
    unsigned hint = MIN(dtm->module->board->settings.riscv.idle, 1);
    *value = hint << 12 | dtm->last.status << 10 | ADDRESS_BITS << 4 | 1;
    return 32;
}

static void update_dmi(Dtm *dtm, uint64_t value)
{
    Board *board = dtm->module->board;
    unsigned op = field(value, 1, 0), address = field(value, DMI_LENGTH - 1, 34);
    if (op == OP_RESERVED)
        breach(board->breaches, "a DMI scan had the reserved operation 3");
    if (op != OP_READ && op != OP_WRITE)
        return;

    Transaction next = {.address = address,
                        .result = POISON,
                        .in_progress = true,
                        .done_at = board->timeline.now + board->faults.bus_delay,
                        .started_at_clock = board->wire_clocks};
    if (fault_strikes(&board->faults.parity_errors))
        next.status = STATUS_FAILED;
    else if (op == OP_READ)
        next.result = debug_module_read(dtm->module, address);
    else
        debug_module_write(dtm->module, address, field(value, 33, 2));
    dtm->last = next;
}

static void update(void *self, uint32_t instruction, uint64_t value)
{
    Dtm *dtm = self;
    if (instruction == IR_DMI && !dtm->last.discards)
        update_dmi(dtm, value);
    else if (instruction == IR_DTMCS && value & DMIHARDRESET)
        dtm->last = (Transaction){.result = POISON};
    else if (instruction == IR_DTMCS && value & DMIRESET)
        dtm->last.status = 0;
}

static void power_on(void *part)
{
    ((Dtm *)part)->last = (Transaction){.result = POISON};
}

void dtm_add(DebugModule *module, uint32_t idcode)
{
    Dtm *dtm = board_adopt(module->board, g_new0(Dtm, 1), power_on, g_free);
    dtm->module = module;
    tap_add(module->board, &(TapModel){IR_LENGTH, idcode, IR_IDCODE, capture, update, dtm});
}
