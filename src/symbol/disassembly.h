/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Instructions and basic blocks, from the toolchain's objdump. $OBJDUMP names the program; else
 * the first of the usual names that is on the PATH is taken.
 */
#pragma once

#include "symbol/symbols.h"

typedef struct {
    uint64_t address;
    unsigned size;
    const char *text; /* untrusted: mnemonic and operands */
    bool is_data;     /* a literal or a table amid the code */
    bool starts_block;
} Instruction;

typedef struct Disassembly Disassembly;

/* Of a set of Functions of `symbols`, which must outlive it. Runs objdump once for each file. */
Disassembly *disassembly_new(const Symbols *symbols, GHashTable *functions, GError **error);
void disassembly_free(Disassembly *disassembly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Disassembly, disassembly_free)

/* The Instructions of one of those functions, by address. Empty if the file lacks its code. */
GArray *disassembly_of(const Disassembly *disassembly, const Function *function);
