/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows a halted core's call stack by the ELF files' call frame information. It asks only for the
 * registers and words that it needs, and checks each step against the code. Not thread-safe.
 */
#pragma once

#include "unwind/table.h"

#define DEEPEST_STACK 256

/* Either function may refuse, which cuts the stack there. */
typedef struct {
    bool (*read_register)(void *context, unsigned number, uint64_t *value);
    bool (*read_word)(void *context, uint64_t address, uint64_t *value); /* of an address's size */
    void *context;
} HaltedCore;

typedef struct Unwinder Unwinder;

/*
 * Borrows the symbols. `arch` is the core's, or NULL if that is unknown. Fails, saying what to do,
 * if there is no ELF for that architecture, or no unwind data.
 */
Unwinder *unwinder_new(const Symbols *symbols, const Arch *arch, GError **error);
void unwinder_free(Unwinder *unwinder);

/* The names that debuggers have for a register, if any. Free with g_strfreev(). */
GStrv unwinder_register_names(const Unwinder *unwinder, unsigned number);

/*
 * Puts `pc` in `stack`, which has room for DEEPEST_STACK, and then each calling or interrupted
 * instruction. Returns how many there are. Sets *cut unless they reach the start of the thread.
 */
unsigned unwinder_walk(Unwinder *unwinder, const HaltedCore *core, uint64_t pc, uint64_t *stack,
                       bool *cut);
