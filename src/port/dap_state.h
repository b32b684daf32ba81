/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What dap.c and dap_connection.c share. */
#pragma once

#include "port/blind.h"
#include "port/dap.h"

#define SELECT_UNKNOWN UINT64_MAX

/* What the next use must mend first; each includes those before it. */
typedef enum {
    MEND_NOTHING,
    MEND_FAULT,      /* a sticky error */
    MEND_CONNECTION, /* the wire is out of step, or the port lost power */
    MEND_LINK,       /* the probe must be reopened */
} Mending;

struct DapState {
    Mending mending;
    bool stalled;     /* a transfer must be aborted */
    unsigned opening; /* of the adapter, when it connected */
    bool ever_connected, found_powered;
    uint64_t select, select1;
    BlindPort *blind;
    GHashTable *mem_aps; /* by number */
};

static inline bool on_jtag(const Dap *dap)
{
    return dap_adapter(dap)->transport == TRANSPORT_JTAG;
}

static inline bool is_blind(const Dap *dap)
{
    return !dap_adapter(dap)->driver->transfers;
}

static inline bool probe_runs_port(const Dap *dap)
{
    return dap_adapter(dap)->driver->memory;
}

/* Plain transfers, with no thought for the port's state. */
void dap_submit_plain(Dap *dap, Batch *batch);
bool dap_collect_plain(Dap *dap, Batch *batch, GError **error);
