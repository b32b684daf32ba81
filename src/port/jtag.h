/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A JTAG scan chain. Between calls the chain rests in Run-Test/Idle. */
#pragma once

#include "adapter/adapter.h"

typedef struct JtagChain JtagChain;

/* Under SWD a TAP is only a name with expected IDs. */
typedef struct {
    JtagChain *chain;
    char *name; /* CHIP.TAP */
    unsigned ir_length;
    uint32_t ir_capture, ir_mask;
    uint64_t ir_bypass;   /* the BYPASS instruction; 0 for the standard's, all ones */
    GArray *expected_ids; /* uint32_t; 0 matches any */
    bool ignore_version;
    bool enabled;    /* a router may have taken it out of the chain */
    uint32_t idcode; /* as found; 0 if it has none */
} JtagTap;

struct JtagChain {
    Adapter *adapter; /* borrowed; set before the chain is used */
    GPtrArray *taps;  /* JtagTap, the nearest to TDO first */
    unsigned opening; /* of the adapter, at the last reset */
};

JtagChain *jtag_chain_new(void);
void jtag_chain_free(JtagChain *chain);

/* The chain owns the TAP, which starts enabled, with a 4-bit IR that captures 01. */
JtagTap *jtag_chain_add(JtagChain *chain, const char *name);

/* Switches an SWJ-DP to JTAG and passes through Test-Logic-Reset. */
bool jtag_chain_reset(JtagChain *chain, GError **error);

/* After a reset: reads the IDs, logs them and warns of surprises. Fails only if nothing answers. */
bool jtag_chain_examine(JtagChain *chain, GError **error);

/* Adds a TAP for each one on the wire. Needs an empty chain, and IR lengths that can be told. */
bool jtag_chain_discover(JtagChain *chain, GError **error);

/* If the wire has one more TAP than the chain, adds that at the TDI end. Resets the chain. */
bool jtag_chain_complete(JtagChain *chain, GError **error);

/* Whether the ID that was found is that of an Arm JTAG-DP. */
bool jtag_tap_is_arm_dp(const JtagTap *tap);

/* The rest only append cycles, from Run-Test/Idle back to it; adapter_run_clocks() runs them. */

/* Puts `instruction` into `tap`, and BYPASS into all others. */
void jtag_scan_ir(Clocks *clocks, const JtagTap *tap, uint64_t instruction);

/* Shifts `count` bits (lowest first) through `tap`. Returns where its old contents are captured. */
size_t jtag_scan_dr(Clocks *clocks, const JtagTap *tap, const uint8_t *bits, size_t count);

/* The same for a register of at most 64 bits. */
size_t jtag_scan_value(Clocks *clocks, const JtagTap *tap, uint64_t value, unsigned count);

void jtag_idle(Clocks *clocks, size_t cycles);
