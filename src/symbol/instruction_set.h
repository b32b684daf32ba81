/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The little that reports need to know about each architecture's instructions. */
#pragma once

#include "symbol/image.h"

typedef struct {
    const char *architecture;
    const char *const *objdumps; /* programs that disassemble it, best first; NULL-terminated */
    const char *branch_pattern;  /* matches the text of jumps and returns, but not of calls */

    /* Whether the instruction at `address`, or the one before it, waits for an interrupt. */
    bool (*waits)(const Image *image, uint64_t address);
} InstructionSet;

/* NULL for an architecture that is not in the table. */
const InstructionSet *instruction_set(const Image *image);
