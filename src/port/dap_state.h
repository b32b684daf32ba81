/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What dap.c and dap_connection.c share. */
#pragma once

#include "port/dap.h"
#include "port/wire_dp.h"

#define SELECT_UNKNOWN UINT64_MAX

/* What the next use must recover from first; each includes those before it. */
typedef enum {
    RECOVER_NOTHING,
    RECOVER_FAULT,      /* a sticky error */
    RECOVER_CONNECTION, /* the wire is out of step, or the port lost power */
    RECOVER_LINK,       /* the probe must be reopened */
} Recovery;

struct DapState {
    Recovery recovery;
    bool stalled;     /* a transfer must be aborted */
    unsigned opening; /* of the adapter, when it connected */
    bool ever_connected, found_powered;
    uint64_t select, select1;
    WireDp *wire_dp;
    /* Multi-drop: the cycles that select this port before a batch, or NULL if it needs none. */
    Clocks *next_selection; /* of the batch that is being built */
    GQueue selections;      /* of those that are submitted */
    GHashTable *mem_aps;    /* by number */
};

static inline bool on_jtag(const Dap *dap)
{
    return dap_adapter(dap)->transport == TRANSPORT_JTAG;
}

/* CMSIS-DAP firmware takes the OK of an ADIv6 JTAG-DP for a fault. */
static inline bool host_drives_wire(const Dap *dap)
{
    return !dap_adapter(dap)->driver->transfers || (on_jtag(dap) && dap->adiv6);
}

static inline bool probe_runs_port(const Dap *dap)
{
    return dap_adapter(dap)->driver->memory;
}

/* Transfers that neither check the port's state nor note a failure. */
void dap_submit_plain(Dap *dap, Batch *batch);
bool dap_collect_plain(Dap *dap, Batch *batch, GError **error);
