/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The families of chips that are recognised without a config file, a row each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAX_FAMILY_IDS 12
#define MAX_DEBUG_SETTINGS 4

/* As Arm writes it: the number of continuation bytes above the 7 bits of the code. */
#define JEP106(continuations, code) ((continuations) << 7 | (code))

/* The bits of a word in memory. */
typedef struct {
    uint32_t address, mask;
} RegisterBits;

typedef struct {
    const char *name;
    unsigned designer; /* JEP106, in TARGETID or in the ROM table */
    /* What tells the designer's families apart. With address 0, the part number beside the code. */
    RegisterBits id;
    uint32_t ids[MAX_FAMILY_IDS]; /* up to a 0 */

    /* Set in this order, to keep debug alive in sleep and the watchdogs stopped in a halt. */
    RegisterBits settings[MAX_DEBUG_SETTINGS];

    uint32_t code_ram, code_ram_size; /* RAM below the SRAM region */
    unsigned multidrop_ports;         /* one for each core, by instance; 0 for one port */
    bool smp;                         /* the cores run one program */
    bool extends_reset;               /* a SAM's DSU may hold the core until it is released */
} ChipFamily;

/* Ends with {0}. */
extern const ChipFamily chip_families[];

/* A multi-drop port is silent until it is called by its ID: the TARGETSEL of the family's port. */
uint32_t family_target_select(const ChipFamily *family, unsigned instance);
