/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/debug/dp.h"

#include "sim/bits.h"
#include "sim/debug/root_bus.h"

/* Each acknowledgement is the bit above its request. */
#define CDBGRSTREQ BIT(26)
#define CDBGPWRUPREQ BIT(28)
#define CSYSPWRUPREQ BIT(30)
#define REQUESTS (CDBGRSTREQ | CDBGPWRUPREQ | CSYSPWRUPREQ)

/* Longer than a request takes, so that a host has to poll. */
#define POWER_UP_TIME (10 * MICROSECOND)

static void power_on(void *part)
{
    Dp *dp = part;
    *dp = (Dp){dp->board, dp->model, dp->access_ports, .result = POISON};
}

static void destroy(void *part)
{
    Dp *dp = part;
    g_ptr_array_unref(dp->access_ports);
    g_free(dp);
}

Dp *dp_new(Board *board, const DpModel *model)
{
    Dp *dp = g_new(Dp, 1);
    *dp = (Dp){.board = board, .model = *model, .access_ports = g_ptr_array_new()};
    g_ptr_array_add(board->debug_ports, dp);
    return board_adopt(board, dp, power_on, destroy);
}

unsigned dp_version(const Dp *dp)
{
    return field(dp->model.dpidr, 15, 12);
}

/* From version 3 on, DPIDR's address is banked too. */
enum {
    BANK_DPIDR,
    BANK_DPIDR1,
    BANK_BASEPTR0,
    BANK_BASEPTR1,
};

uint32_t dp_read_identity(const Dp *dp)
{
    switch (dp_version(dp) >= 3 ? dp->select & 0xF : BANK_DPIDR) {
    case BANK_DPIDR:
        return dp->model.dpidr;
    case BANK_DPIDR1:
        return dp->model.address_bits;
    case BANK_BASEPTR0:
        return (uint32_t)root_bus_table(dp) | 1;
    case BANK_BASEPTR1:
        return root_bus_table(dp) >> 32;
    default:
        return 0;
    }
}

uint32_t dp_read_ctrl_stat(const Dp *dp)
{
    bool settled = dp->board->timeline.now >= dp->powered_at;
    return dp->ctrl_stat | (settled ? (dp->ctrl_stat & REQUESTS) << 1 : 0);
}

void dp_write_ctrl_stat(Dp *dp, uint32_t value)
{
    if (value & ~dp->ctrl_stat & CDBGPWRUPREQ)
        dp->powered_at = dp->board->timeline.now + POWER_UP_TIME;
    if (field(value, 3, 2) != 0)
        breach(dp->board->breaches, "CTRL/STAT.TRNMODE was set, but pushed operations are absent");
    dp->ctrl_stat = merge(dp->ctrl_stat, value, REQUESTS | CTRL_ORUNDETECT);
}

void dp_write_select(Dp *dp, uint32_t value)
{
    dp->select = value;
    dp->select_written = true;
}

void dp_abort(Dp *dp)
{
    dp->outstanding = false;
    dp->busy_until = 0;
    dp->result = POISON;
}

bool dp_stalls(Dp *dp)
{
    return dp->board->timeline.now < dp->busy_until || fault_strikes(&dp->board->faults.waits);
}

void dp_note_overrun(Dp *dp)
{
    if (dp->ctrl_stat & CTRL_ORUNDETECT)
        dp->ctrl_stat |= STAT_STICKYORUN;
}

static ApResult access_selected(Dp *dp, unsigned address, bool write, uint32_t *data)
{
    if (!(dp_read_ctrl_stat(dp) & CDBGPWRUPREQ << 1)) {
        breach(dp->board->breaches, "an access port was used before CDBGPWRUPACK");
        return AP_ERROR;
    }
    if (!dp->select_written) {
        breach(dp->board->breaches, "an access port was used before SELECT was written");
        return AP_ERROR;
    }

    if (dp_version(dp) >= 3) {
        if (root_bus_is_wide(dp) && !dp->select1_written)
            breach(dp->board->breaches, "an access port was used before SELECT1 was written");
        return root_bus_access(dp, (uint64_t)dp->select1 << 32 | (dp->select & ~0xFU) | address,
                               write, data);
    }

    unsigned index = field(dp->select, 31, 24);
    if (index >= dp->access_ports->len) {
        *data = 0;
        return AP_REGISTER;
    }
    return mem_ap_access(dp->access_ports->pdata[index], (dp->select & 0xF0) | address, write,
                         data);
}

void dp_access_ap(Dp *dp, unsigned address, bool write, uint32_t data)
{
    ApResult result = access_selected(dp, address, write, &data);
    dp->result = write || result == AP_ERROR ? POISON : data;
    dp->outstanding = true;
    if (result == AP_ERROR)
        dp->ctrl_stat |= STAT_STICKYERR;
    if (result == AP_MEMORY)
        dp->busy_until = dp->board->timeline.now + dp->board->faults.bus_delay;
}
