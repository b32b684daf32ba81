/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The way to a RISC-V Debug Module: its JTAG Debug Transport Module (RISC-V Debug Specification,
 * chapter 6). In a batch, addresses are the module's registers, each read happens once, and
 * ACCESS_SPIN is `count` idle cycles. The caller holds the adapter's lock.
 */
#pragma once

#include "port/jtag.h"

typedef struct Dmi Dmi;

/* The instructions that select the two registers. 0 stands for the standard one. */
typedef struct {
    unsigned dtmcs, dmi;
} DmiInstructions;

/* Fails unless the TAP is such a transport module. */
Dmi *dmi_open(const JtagTap *tap, DmiInstructions instructions, GError **error);
void dmi_free(Dmi *dmi);

Adapter *dmi_adapter(const Dmi *dmi);

/* Runs a batch. While the module is busy it slows down, and goes on from where that began. */
bool dmi_run(Dmi *dmi, Batch *batch, GError **error);
bool dmi_read(Dmi *dmi, unsigned address, uint32_t *value, GError **error);
bool dmi_write(Dmi *dmi, unsigned address, uint32_t value, GError **error);

/*
 * For a pipeline, after a dmi_run() that succeeded. Here a busy module is ERROR_WAIT: it has
 * ignored the rest of the batch, and all behind it.
 */
void dmi_submit(Dmi *dmi, Batch *batch);
bool dmi_collect(Dmi *dmi, GError **error);

/* The cycles that one access takes at present. */
unsigned dmi_access_cycles(const Dmi *dmi);

/* Goes back to the pace that the module asks for. */
void dmi_forget_delays(Dmi *dmi);
