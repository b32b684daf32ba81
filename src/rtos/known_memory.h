/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a pointer that comes from the firmware may be followed, without reading a peripheral. */
#pragma once

#include "base/number.h"
#include "symbol/symbols.h"
#include "target/target.h"

/* RAM ends at a multiple of this, so reading ahead within one cannot run off it. */
#define RAM_PAGE 1024

typedef struct {
    const Target *target;
    const Symbols *symbols;
    AddressRange named; /* by the user; may be empty */
} KnownMemory;

bool known_memory_has(const KnownMemory *memory, uint64_t address);
