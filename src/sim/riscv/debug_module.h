/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Debug Module of the RISC-V Debug Specification, version 0.13 or 1.0. */
#pragma once

#include "sim/riscv/hart.h"

enum {
    DATA_WORDS = 4,
};

/* abstractcs.cmderr */
typedef enum {
    CMDERR_NONE,
    CMDERR_BUSY,
    CMDERR_NOT_SUPPORTED,
    CMDERR_EXCEPTION,
    CMDERR_HALT_RESUME,
    CMDERR_BUS,
} CommandError;

typedef struct {
    uint32_t control; /* the writable bits of sbcs, and its errors */
    uint64_t address, data;
    SimTime done_at;
} SystemBus;

/* What clearing dmactive resets. */
typedef struct {
    bool active, ndmreset;
    unsigned hartsel;
    uint32_t data[DATA_WORDS], program[LONGEST_PROGRAM];
    uint32_t command, autoexec;
    CommandError error, coming_error; /* the second shows once the command is done */
    SimTime done_at;
    SystemBus system_bus;
} DebugRegisters;

typedef struct {
    Board *board;
    unsigned xlen;
    DebugRegisters registers;
} DebugModule;

/* debug_module.c */

/* Adds the harts too. */
DebugModule *debug_module_new(Board *board, unsigned xlen, uint64_t reset_vector);
uint32_t debug_module_read(DebugModule *module, unsigned address);
void debug_module_write(DebugModule *module, unsigned address, uint32_t value);

/* NULL if there is no such hart. */
Hart *debug_module_selected(const DebugModule *module);

/* commands.c */

CommandError command_execute(DebugModule *module, uint32_t command);

/* system_bus.c */

uint32_t system_bus_read(DebugModule *module, unsigned address);
void system_bus_write(DebugModule *module, unsigned address, uint32_t value);

/* An aligned access of 1 to 8 bytes. False for a bus error. */
bool debugger_access(Board *board, Bus *bus, uint64_t address, unsigned size, bool write,
                     uint64_t *value);

/* dtm.c */

/* Adds the JTAG Debug Transport Module to the board's chain. */
void dtm_add(DebugModule *module, uint32_t idcode);
