/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a debug port is behind either wire protocol (chapter B2 of ADIv5 and ADIv6). */
#pragma once

#include "sim/debug/mem_ap.h"

enum {
    CTRL_ORUNDETECT = 1 << 0,
    STAT_STICKYORUN = 1 << 1,
    STAT_STICKYERR = 1 << 5,
    STAT_READOK = 1 << 6,
    STAT_WDATAERR = 1 << 7,
    STAT_STICKY = STAT_STICKYORUN | STAT_STICKYERR | STAT_WDATAERR,
};

typedef struct {
    uint32_t dpidr;
    uint32_t target_select; /* on a multi-drop line: instance, part and designer */
    unsigned address_bits;  /* ADIv6: of its root bus */
} DpModel;

typedef struct {
    Board *board;
    DpModel model;
    GPtrArray *access_ports; /* MemAp, by APSEL or in the order of their addresses */

    uint32_t ctrl_stat;
    uint32_t select;
    uint32_t select1;
    bool select_written, select1_written;
    SimTime powered_at; /* when the power-up requests are acknowledged */

    uint32_t result;  /* of the last AP read */
    bool outstanding; /* the host has yet to learn that the last AP access is over */
    SimTime busy_until;
} Dp;

/* Also puts it on the board's SWD line. */
Dp *dp_new(Board *board, const DpModel *model);

/* Version 3 is ADIv6's. */
unsigned dp_version(const Dp *dp);

/* The register at address 0. */
uint32_t dp_read_identity(const Dp *dp);

uint32_t dp_read_ctrl_stat(const Dp *dp);

/* Leaves the sticky flags alone: the two protocols clear them differently. */
void dp_write_ctrl_stat(Dp *dp, uint32_t value);

void dp_write_select(Dp *dp, uint32_t value);

/* DAPABORT. */
void dp_abort(Dp *dp);

/* Whether a transfer that needs the access port has to get WAIT. */
bool dp_stalls(Dp *dp);

/* For a transfer that got WAIT or FAULT. */
void dp_note_overrun(Dp *dp);

/* Starts an access to the selected port. `address` is A[3:2]. A read leaves `result`. */
void dp_access_ap(Dp *dp, unsigned address, bool write, uint32_t data);
