/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows a halted core's call stack by the ELF files' call frame information. It asks only for the
 * registers and words that it needs, and checks each step against the code. Not thread-safe.
 */
#pragma once

#include "symbol/unwind_table.h"

#define DEEPEST_STACK 256

/* The registers that it may ask for, after the general ones. */
enum {
    UNWIND_STATUS = GENERAL_REGISTERS, /* xPSR, CPSR or mstatus */
    UNWIND_PROCESS_STACK,              /* a Cortex-M's PSP */
    UNWIND_TRAP_ADDRESS,               /* mepc */
    UNWIND_REGISTERS
};

/* Either function may refuse, which cuts the stack there. */
typedef struct {
    bool (*read_register)(void *context, unsigned number, uint64_t *value);
    bool (*read_word)(void *context, uint64_t address, uint64_t *value); /* of an address's size */
    void *context;
} HaltedCore;

typedef struct Unwinder Unwinder;

/*
 * Borrows the symbols. `architecture` is as in an Image; `m_profile` tells a Cortex-M. Fails,
 * saying what to do, if there is no ELF for that architecture, or no unwind data.
 */
Unwinder *unwinder_new(const Symbols *symbols, const char *architecture, bool m_profile,
                       GError **error);
void unwinder_free(Unwinder *unwinder);

/* The names that debuggers have for a register, if any. Free with g_strfreev(). */
GStrv unwinder_register_names(const Unwinder *unwinder, unsigned number);

/*
 * Puts `pc` in `stack`, which has room for DEEPEST_STACK, and then each calling or interrupted
 * instruction. Returns how many there are. Sets *cut unless they reach the start of the thread.
 */
unsigned unwinder_walk(Unwinder *unwinder, const HaltedCore *core, uint64_t pc, uint64_t *stack,
                       bool *cut);
