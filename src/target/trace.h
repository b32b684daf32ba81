/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a source needs to know to have a core send its own samples over SWO. */
#pragma once

#include "port/mem_ap.h"

/* What config files say of the way out of the chip. All zero is a Cortex-M's own TPIU. */
typedef struct {
    MemAp *ap; /* NULL for the core's */
    uint64_t base;
    bool swo_only;         /* it has no formatter and no parallel port */
    unsigned clock_hz;     /* 0: that of the core, as measured */
    unsigned fastest_baud; /* 0: as the probe allows */
} TracePort;

typedef struct {
    double rate; /* samples a second; 0 for as many as get through */
    bool exceptions;
} TraceRequest;
