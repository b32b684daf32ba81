/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An Arm debug port and the registers of its access ports (ADIv5 and ADIv6). */
#pragma once

#include "adapter/transfer.h"
#include "port/jtag.h"

/* The bytes of an ADIv6 access port's registers. Its address stands for ADIv5's number. */
#define AP_SPAN 0x1000

typedef struct DapState DapState;

typedef struct {
    char *name;
    JtagTap *tap; /* borrowed; leads to the adapter */

    /* Settings. */
    bool ignore_system_power_ack;
    bool adiv6; /* connecting sets it too, if the port says so */
    bool multidrop;
    uint32_t target_select; /* TARGETSEL: the instance in bits 31:28, above the DP's ID */
    unsigned idle_cycles;   /* after each access to an AP, where the host makes the cycles */

    bool keep_power; /* a core is left halted, and could wake with the debug power gone */

    uint32_t id;           /* DPIDR, once connected */
    unsigned address_bits; /* ADIv6: of the space that the access ports lie in */
    /* Grows whenever the AP registers may have changed unseen by those who cache them. */
    unsigned epoch;
    DapState *state;
} Dap;

Dap *dap_new(const char *name, JtagTap *tap);
void dap_free(Dap *dap);

/* Whether a batch for this port may hold ACCESS_GUARD. */
bool dap_checks_guards(const Dap *dap);

static inline Adapter *dap_adapter(const Dap *dap)
{
    return dap->tap->chain->adapter;
}

/*
 * Opens the adapter if need be, wakes the port and powers it up. After any failure the next use of
 * the port recovers by itself, with anything from clearing a fault to reopening the adapter.
 */
bool dap_connect(Dap *dap, GError **error);

/* Gives up the power request, unless it was there before. */
void dap_disconnect(Dap *dap);

/* The highest number or address that an access port can have, once connected. */
uint64_t dap_last_ap(const Dap *dap);

/* Bits 7:4 of a debug port's `reg` are its bank. */
bool dap_read_dp(Dap *dap, unsigned reg, uint32_t *value, GError **error);
bool dap_write_dp(Dap *dap, unsigned reg, uint32_t value, GError **error);
bool dap_read_ap(Dap *dap, uint64_t ap, unsigned reg, uint32_t *value, GError **error);
bool dap_write_ap(Dap *dap, uint64_t ap, unsigned reg, uint32_t value, GError **error);

/* Pipelined use, with the adapter's lock held throughout: begin, append, submit, collect. */

/* Makes the port ready and returns an empty batch of transfers, or NULL. */
Batch *dap_begin(Dap *dap, GError **error);

/* Appends what selects the register's bank, and returns its address in the batch. */
uint64_t dap_select_ap(Dap *dap, Batch *batch, uint64_t ap, unsigned reg);

void dap_submit(Dap *dap, Batch *batch);
bool dap_collect(Dap *dap, Batch *batch, GError **error);

/* Whether a batch for `other` may be submitted now, while those of `dap` are in flight. */
bool dap_shares_pipeline(const Dap *dap, const Dap *other);

/* For a probe that runs the port by itself: recovers if need be; notes a failure. */
bool dap_prepare(Dap *dap, GError **error);
void dap_note_failure(Dap *dap, const GError *failure);
