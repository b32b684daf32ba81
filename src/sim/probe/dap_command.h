/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the handlers of CMSIS-DAP commands share. */
#pragma once

#include "base/bytes.h"
#include "sim/probe/cmsis_dap.h"
#include "sim/probe/dp_master.h"

enum {
    DAP_SWO_BUFFER_SIZE = 4096
};

struct CmsisDap {
    const Bench *bench;
    CmsisDapModel model;
    DpMaster master;
    uint32_t clock_hertz;
    unsigned match_retries;
    uint32_t match_mask;
    uint8_t pins; /* the levels last put on SWCLK, SWDIO and TDI, as DAP_SWJ_Pins numbers them */
    bool stuck;   /* see needs_reconnect */
    GQueue held;  /* DAP_QueueCommands packets, as GBytes */
    struct {
        bool fetched; /* by DAP_SWO_Data */
        bool is_uart, active;
        uint32_t baud;
    } swo;

    /* The packet in hand. */
    const uint8_t *next, *end;
    bool cut_short;
    bool overshot; /* `next` is not at the start of a command */
    GByteArray *response;
};

/* The request's next field. Past its end this gives 0 and sets `cut_short`. */
static inline uint64_t dap_take(CmsisDap *dap, unsigned size)
{
    if ((size_t)(dap->end - dap->next) < size) {
        dap->next = dap->end;
        dap->cut_short = true;
        return 0;
    }
    dap->next += size;
    return load_le(dap->next - size, size);
}

static inline void dap_put(CmsisDap *dap, unsigned size, uint64_t value)
{
    append_le(dap->response, size, value);
}

static inline void dap_put_status(CmsisDap *dap, bool ok)
{
    dap_put(dap, 1, ok ? 0x00 : 0xff);
}

/* Reads a request's DAP index. False if no access can be made. */
bool dap_take_tap(CmsisDap *dap);

void dap_transfer(CmsisDap *dap);
void dap_transfer_block(CmsisDap *dap);

void dap_swo_transport(CmsisDap *dap);
void dap_swo_mode(CmsisDap *dap);
void dap_swo_baudrate(CmsisDap *dap);
void dap_swo_control(CmsisDap *dap);
void dap_swo_status(CmsisDap *dap);
void dap_swo_data(CmsisDap *dap);

/* Not a command. */
void dap_swo_stop(CmsisDap *dap);
