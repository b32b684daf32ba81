/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DWARF call frame information: how to get from a function's registers to its caller's. */
#pragma once

#include "symbol/image.h"

typedef enum {
    RULE_SAME,
    RULE_UNDEFINED,
    RULE_SAVED,       /* in memory, `operand` bytes from the CFA */
    RULE_IN_REGISTER, /* number `operand` */
    RULE_UNSUPPORTED,
} RuleKind;

typedef struct {
    RuleKind kind;
    int64_t operand;
} Rule;

/* The canonical frame address (CFA) is the stack pointer that the caller had. */
typedef struct {
    unsigned cfa_register;
    int64_t cfa_offset;
    unsigned return_register; /* whose rule gives the return address */
    Rule rules[GENERAL_REGISTERS];
} FrameRules;

typedef struct UnwindTable UnwindTable;

/* From .debug_frame and .eh_frame; it is empty if the file has neither. Borrows the image. */
UnwindTable *unwind_table_open(const Image *image);
void unwind_table_free(UnwindTable *table);

/* False where the table says nothing, or nothing that can be followed. */
bool unwind_table_find(UnwindTable *table, uint64_t address, FrameRules *frame);
