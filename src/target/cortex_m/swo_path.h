/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The registers along a packet's way out of the chip: those of the ITM and the TPIU. */
#pragma once

#include "target/cortex_m/core.h"

#define SWO_PATH_MOST_SETTINGS 5

typedef struct {
    MemAp *ap;
    uint64_t address;
    uint32_t mask, wanted, found;
} SwoSetting;

typedef struct {
    CortexM *core;
    SwoSetting settings[SWO_PATH_MOST_SETTINGS]; /* from the pin inwards */
    unsigned count;
    unsigned saved; /* so many have their `found` */
} SwoPath;

/* For NRZ, at the trace clock over `divisor`. Does no I/O. */
SwoPath swo_path_new(CortexM *core, unsigned divisor);

/* Writes what differs: a needless write could garble a byte on its way out. Needs TRCENA. */
bool swo_path_apply(SwoPath *path, GError **error);

bool swo_path_restore(SwoPath *path, GError **error);
