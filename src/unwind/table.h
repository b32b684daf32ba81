/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file's unwind data: how to get from a function's registers to its caller's. */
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

/* From .debug_frame, .eh_frame and .ARM.exidx, if the file has any. Borrows the image. */
UnwindTable *unwind_table_open(const Image *image);
void unwind_table_free(UnwindTable *table);

/* From DWARF. False where that says nothing, or nothing that can be followed. */
bool unwind_table_find(UnwindTable *table, uint64_t address, FrameRules *frame);

/* For an address in a call: from DWARF, or else from .ARM.exidx, which is right only there. */
bool unwind_table_find_at_call(UnwindTable *table, uint64_t address, FrameRules *frame);
