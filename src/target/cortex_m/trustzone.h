/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The vector tables of a Cortex-M, which has two if its firmware uses TrustZone. */
#pragma once

#include "target/target.h"

typedef struct {
    uint64_t addresses[2];
    unsigned count;
    bool incomplete; /* the exception may also go through a table that the debugger cannot see */
} VectorTables;

/* The tables through which the core may take that exception. Takes the lock. */
bool cortex_m_find_vector_tables(Target *target, unsigned exception, VectorTables *tables,
                                 GError **error);
