/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A Cortex-A or Cortex-R core with its external debug interface: ARMv7, or ARMv8 in AArch64. */
#pragma once

#include "sim/board.h"

/* Where the PC sample register is. */
typedef enum {
    SAMPLE_REGISTER_33 = 1 << 0, /* ARMv7: shares its address with DBGITR */
    SAMPLE_REGISTER_40 = 1 << 1, /* ARMv7; also EDPCSR */
    SAMPLE_IN_PMU = 1 << 2,      /* from ARMv8.2 */
} SamplePlaces;

/* What an ARMv7 sample holds. */
typedef enum {
    SAMPLE_PLAIN,
    SAMPLE_OFFSET,        /* as the instruction itself would read the PC */
    SAMPLE_BRANCH_TARGET, /* the Cortex-A9's erratum */
} SampleValue;

typedef enum {
    DEBUG_V7_BASELINE = 3, /* as DBGDIDR has them */
    DEBUG_V7 = 4,
    DEBUG_V7_1 = 5,
    DEBUG_V8 = 6,
} DebugVersion;

typedef struct {
    int unicorn_model;
    uint32_t midr;
    DebugVersion version;
    SamplePlaces sample_places;
    SampleValue sample_value;
} CortexAModel;

typedef struct {
    uint64_t reset_vector;
    Bus *debug_bus;
    uint32_t debug_base;
    uint32_t cti_base, pmu_base; /* ARMv8 only */
} CortexAWiring;

/* Adds the core to the board. It leaves reset with its number in the first register. */
void cortex_a_add(Board *board, const CortexAModel *model, const CortexAWiring *wiring);
