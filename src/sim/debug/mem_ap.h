/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A memory access port (chapter C2 of ADIv5 and ADIv6). */
#pragma once

#include "sim/board.h"

typedef struct {
    uint32_t idr; /* by its type, an APB port has only words and an AHB5 port has TrustZone */
    uint32_t rom_table;
    uint32_t increment_span; /* TAR wraps within a block of this many bytes */
    const Core *core;        /* optional: the bus is dead while this is switched off */
} MemApModel;

typedef struct MemAp MemAp;

MemAp *mem_ap_new(Board *board, const MemApModel *model, Bus *bus);

typedef enum {
    AP_REGISTER, /* done within the port */
    AP_MEMORY,   /* went out on the bus */
    AP_ERROR,
} ApResult;

/* Reads or writes the register at `offset`, which is ADIv5's. */
ApResult mem_ap_access(MemAp *ap, unsigned offset, bool write, uint32_t *data);
