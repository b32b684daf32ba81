/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A Cortex-M core with its system control space and debug units. */
#pragma once

#include "sim/board.h"

typedef struct {
    int unicorn_model;
    uint32_t cpuid;
    bool is_v7; /* ARMv7E-M with an FPU; otherwise ARMv6-M */
    bool is_v8; /* on top of that: ARMv8-M */
    bool is_m7; /* revision r0p1: with caches, and errata 702596 and 3092511 */
    unsigned priority_bits;
    unsigned breakpoints, watchpoints;
    unsigned scs_part, dwt_part, fpb_part, rom_table_part; /* CoreSight part numbers */
} CortexMModel;

extern const CortexMModel cortex_m0_plus, cortex_m4f, cortex_m7, cortex_m33;

/* How the chip has wired the core. */
typedef struct {
    uint32_t vector_table;  /* VTOR after reset */
    bool resets_alone;      /* SYSRESETREQ leaves the rest of the chip running */
    bool drops_reset_catch; /* as a boot ROM does that runs with debug turned off */

    /* With 0, an ARMv8-M core is always Secure. Else only code from here up is, though the two
     * states share all registers but VTOR. */
    uint32_t secure_code;
    bool denies_secure_debug;
} CortexMWiring;

#define CORTEX_M_ROM_TABLE UINT32_C(0xE00FF000)

typedef struct CortexM CortexM;

/* The board's bus must be complete. */
CortexM *cortex_m_new(Board *board, const CortexMModel *model, CortexMWiring wiring);

/* The address space as this core and its access port see it. */
Bus *cortex_m_bus(const CortexM *cpu);

const Core *cortex_m_core(const CortexM *cpu);

/* Whether CYCCNT goes on counting while the core sleeps. */
void cortex_m_clock_in_sleep(CortexM *cpu, bool clocked);

/* Whether its TPIU reaches the SWO pin. */
void cortex_m_drive_swo(CortexM *cpu, bool driven);
