/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the code tells, where call frame information does not. Compilers keep that right at calls,
 * but a sample can fall anywhere: GCC describes no Thumb-1 epilogue, and Clang none at all on Arm.
 */
#pragma once

#include "arch/decode.h"
#include "unwind/table.h"

/* A function, and how to read it. */
typedef struct {
    const Image *image;
    UnwindTable *table;
    const Function *function;
    Decoder decode;
    unsigned sp, link; /* DWARF numbers */
} Code;

bool effect_loads_pc(const Code *code, const Effect *effect);

/* The hook of GCC's -pg on Arm. It pops an LR whose push is not in the caller's unwind data. */
bool is_popping_hook(const Function *function);
bool effect_calls_popping_hook(const Code *code, const Effect *effect);

/*
 * If nothing but an epilogue lies between `pc` and the way out of the function, gives the rules
 * that follow from running it. Conditional instructions are taken to run.
 */
bool follow_epilogue(const Code *code, uint64_t pc, FrameRules *frame);

/* Whether the function has yet to allocate its frame of that size, in a single step. */
bool precedes_prologue(const Code *code, uint64_t pc, int64_t frame_size);

/* Adds to the rules at a function's entry what an A64 prologue, just before `pc`, has done. */
void follow_prologue(const Code *code, uint64_t pc, FrameRules *frame);

bool is_shared_prologue(const Function *function);

/* For a `pc` in one, which returns to `link`: where it was called, and the stack that it has taken.
 */
bool retrace_shared_prologue(const Code *code, uint64_t pc, uint64_t link, uint64_t *call_site,
                             int64_t *allocated);

/* How the way out of a function is found. */
typedef enum {
    /* It is not: the function makes calls without saving its link register, being naked or never
     * to return; or it is a trap handler of another kind than the one below. */
    ORIGIN_UNKNOWN,
    ORIGIN_CALL,
    ORIGIN_MACHINE_TRAP, /* a RISC-V handler that leaves mepc alone */
} Origin;

Origin function_origin(const Code *code);

/* trace.c: works out the rules at `address` from the code alone, where that is certain. */
bool trace_thumb_function(const Code *code, uint64_t address, FrameRules *frame);

/* Whether Thumb code leads from `address` to a call without a change to the stack pointer. */
bool trace_to_call(const Code *code, uint64_t address);
