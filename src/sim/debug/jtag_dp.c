/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/debug/jtag_dp.h"

#include "sim/bits.h"
#include "sim/debug/scan_chain.h"

enum {
    IR_ABORT = 0x8,
    IR_DPACC = 0xA,
    IR_APACC = 0xB,
    IR_IDCODE = 0xE,
};

enum {
    SCAN_LENGTH = 35,
    RESPONSE_WAIT = 1,
    RESPONSE_OK_OR_FAULT = 2, /* in ADIv6, only a fault */
    RESPONSE_ADIV6_OK = 4,
};

enum {
    IDENTITY = 0x0,
    CTRL_STAT = 0x4,
    SELECT = 0x8,
    BANK_SELECT1 = 5,
};

typedef struct {
    Dp *dp;
    bool discards; /* the request of the scan in progress */
} JtagDp;

static unsigned capture(void *self, uint32_t instruction, uint64_t *value)
{
    JtagDp *port = self;
    Dp *dp = port->dp;
    if (instruction == IR_ABORT)
        return SCAN_LENGTH;
    if (instruction != IR_DPACC && instruction != IR_APACC)
        return 0;

    board_count_transfer(dp->board);
    port->discards = true;
    if (fault_strikes(&dp->board->faults.unanswered)) {
        *value = low_bits(UINT64_MAX, SCAN_LENGTH);
    } else if (dp->outstanding && dp_stalls(dp)) {
        *value = (uint64_t)POISON << 3 | RESPONSE_WAIT;
        dp_note_overrun(dp);
    } else {
        bool is_adiv6_ok = dp_version(dp) >= 3 && !(dp->ctrl_stat & STAT_STICKYERR);
        *value =
            (uint64_t)dp->result << 3 | (is_adiv6_ok ? RESPONSE_ADIV6_OK : RESPONSE_OK_OR_FAULT);
        dp->result = POISON;
        dp->outstanding = port->discards = false;
    }
    return SCAN_LENGTH;
}

static void access_dp(Dp *dp, unsigned address, bool write, uint32_t data)
{
    bool is_adiv6 = dp_version(dp) >= 3;
    if (is_adiv6 && !write && address == IDENTITY) {
        dp->result = dp_read_identity(dp);
    } else if (is_adiv6 && write && address == CTRL_STAT && (dp->select & 0xF) == BANK_SELECT1) {
        dp->select1 = data;
        dp->select1_written = true;
    } else if (!write && address == CTRL_STAT) {
        dp->result = dp_read_ctrl_stat(dp) & ~(STAT_READOK | STAT_WDATAERR);
    } else if (!write) {
        dp->result = address == SELECT ? dp->select : 0;
    } else if (address == CTRL_STAT) {
        dp_write_ctrl_stat(dp, data);
        dp->ctrl_stat &= ~(data & STAT_STICKY);
    } else if (address == SELECT) {
        dp_write_select(dp, data);
    }
}

static void update(void *self, uint32_t instruction, uint64_t value)
{
    JtagDp *port = self;
    Dp *dp = port->dp;
    bool write = !(value & 1);
    unsigned address = field(value, 2, 1) << 2;
    uint32_t data = value >> 3;

    if (instruction == IR_ABORT) {
        /* Only DAPABORT exists here: sticky flags are cleared through CTRL/STAT. */
        if (data & 1)
            dp_abort(dp);
    } else if (port->discards) {
        return;
    } else if (instruction == IR_DPACC) {
        access_dp(dp, address, write, data);
    } else if (!(dp->ctrl_stat & (STAT_STICKYERR | STAT_STICKYORUN))) {
        dp_access_ap(dp, address, write, data);
    }
}

void jtag_dp_add(Dp *dp, uint32_t idcode)
{
    JtagDp *port = board_adopt(dp->board, g_new0(JtagDp, 1), NULL, g_free);
    port->dp = dp;
    tap_add(dp->board, &(TapModel){4, idcode, IR_IDCODE, capture, update, port});
}
